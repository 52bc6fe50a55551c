// An app that keeps writing to its database unless it is told to be "idle", and answers each query on its standard input.

import { createInterface } from "node:readline";
import { DatabaseSync } from "node:sqlite";

const [file, mode, pace] = process.argv.slice(2);
// A defensive connection ignores the journal mode "off".
const database = new DatabaseSync(file, { defensive: false });
database.exec(`pragma busy_timeout = 60000; pragma journal_mode = ${mode}; pragma synchronous = off`);

let round = 0;
const timer = setInterval(() => {
  if (pace === "idle" || database.isTransaction) return;
  const change = (amount, id) =>
    `update accounts set balance = balance + ${amount}, padding = randomblob(500) where id = ${id};`;
  const transfers = Array.from(
    { length: 10 },
    () => change(1, 1 + (round++ % 1000)) + change(-1, 2000 + (round % 1000)),
  );
  database.exec(`begin immediate; ${transfers.join("")} commit`);
}, 0);

createInterface({ input: process.stdin }).on("line", (line) => {
  const statements = line.split(";");
  const query = statements.pop();
  database.exec(statements.join(";"));
  console.log(JSON.stringify(database.prepare(query).get()));
});
process.on("SIGTERM", () => {
  clearInterval(timer);
  database.close();
  process.exit();
});
console.log("started");
