/** Reads the ends of the period that `pi-steering log` reports on. */

const HOUR = 3_600_000;
const UNITS: Record<string, number> = { h: HOUR, d: 24 * HOUR, w: 7 * 24 * HOUR };

/** Epoch milliseconds. A bare date is local, and as the end of a period it takes in that whole day. */
export function momentOf(text: string, flag: "--since" | "--until", now: number): number {
  const [, amount, unit = ""] = /^(\d{1,6})([hdw])$/.exec(text) ?? [];
  if (amount !== undefined) return now - Number(amount) * (UNITS[unit] ?? 0);
  const [, day = "", time] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d.*))?$/.exec(text) ?? [];
  const edgeOfDay = flag === "--since" ? "00:00" : "23:59:59.999";
  const moment = Date.parse(`${day}T${time ?? edgeOfDay}`);
  // JavaScript takes 30 February for a day in March.
  if (Number.isNaN(moment) || !new Date(day).toISOString().startsWith(day)) {
    throw new Error(`${flag} needs an age such as 12h, 7d or 4w, or a date such as 2026-03-01, not "${text}"`);
  }
  return moment;
}
