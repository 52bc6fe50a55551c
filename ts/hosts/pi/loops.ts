/** Counts a session's agent loops. A loop is one user prompt, however many times the provider is retried. */

export class LoopCounter {
  count = 0;
  #announcesRuns = false;
  #isUnanswered = false;

  /** pi announces each run once, before its first prompt. */
  runAnnounced(): void {
    this.#announcesRuns = true;
    this.#begin();
  }

  /** In pi this also fires for a retry, so it only counts on a host that announces no runs. */
  agentStarted(): void {
    if (!this.#announcesRuns) this.#begin();
  }

  /** A queued prompt joins the current run unannounced, and shows only as a user message after an answer. */
  messageStarted(role: string): void {
    if (role === "assistant") this.#isUnanswered = false;
    else if (role === "user" && !this.#isUnanswered) this.#begin();
  }

  #begin(): void {
    this.count++;
    this.#isUnanswered = true;
  }
}
