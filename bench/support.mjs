// Timing and tables for the benchmarks.

export const median = (samples) => samples.toSorted((a, b) => a - b)[samples.length >> 1];

/** The median time of each contender in microseconds. They take turns, so that a busy machine slows them alike. */
export async function race(contenders, rounds) {
  const times = contenders.map(() => []);
  for (let round = -Math.ceil(rounds / 4); round < rounds; round++) {
    for (const [at, run] of contenders.entries()) {
      const start = performance.now();
      await run();
      if (round >= 0) times[at].push((performance.now() - start) * 1000);
    }
  }
  return times.map(median);
}

export function table(title, rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => String(row[column]).length)));
  const cell = (text, column) => (column === 0 ? text.padEnd(widths[0]) : String(text).padStart(widths[column]));
  console.log(`\n${title}\n${rows.map((row) => `  ${row.map(cell).join("  ")}`).join("\n")}`);
}

export const micro = (time) => `${time.toFixed(time < 100 ? 2 : 0)} µs`;
export const ratio = (a, b) => `${(a / b).toFixed(1)}×`;
export const bash = (command) => ({ type: "tool_call", toolCallId: "bench", toolName: "bash", input: { command } });
