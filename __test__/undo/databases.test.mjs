// A SQLite database comes back whole, whatever its app is doing.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { isWindows, notInWine } from "../system.mjs";
import { Live } from "./live.mjs";
import { hidden, repositoryFor } from "./support.mjs";

const ROWS = 3000;
const MODES = ["wal", "delete", "truncate", "persist", "memory", "off"];

function connect(file) {
  const database = new DatabaseSync(file);
  database.exec("pragma busy_timeout = 60000");
  return database;
}

function using(file, work) {
  const database = connect(file);
  try {
    return work(database);
  } finally {
    database.close();
  }
}

function makeDatabase(t, mode) {
  const repository = repositoryFor(t, { ".gitignore": "dev.db*\n" });
  const file = repository.path("dev.db");
  using(file, (database) =>
    database.exec(`pragma journal_mode = ${mode}; create table accounts(id integer primary key, balance, padding);
      create table orders(a); with recursive n(i) as (select 1 union all select i + 1 from n where i < ${ROWS})
      insert into accounts select i, 0, randomblob(500) from n; insert into orders select padding from accounts`),
  );
  return { repository, file };
}

/** The writer moves money between accounts, so a copy from the middle of a transaction does not add up. */
const STATE =
  "select (select count(*) from orders) as orders, count(*) as accounts, sum(balance) as total from accounts";
const WHOLE = { orders: ROWS, accounts: ROWS, total: 0 };

function assertWhole(database, state = WHOLE) {
  assert.equal(database.prepare("pragma integrity_check").get().integrity_check, "ok");
  assert.deepEqual({ ...database.prepare(STATE).get() }, state);
}

async function startWriter(t, ...args) {
  const child = spawn(process.execPath, ["--no-warnings", join(import.meta.dirname, "writer.mjs"), ...args]);
  t.after(() => child.kill("SIGKILL"));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  await lines.next();
  const ask = async (query) => child.stdin.write(`${query}\n`) && JSON.parse((await lines.next()).value);
  const end = (signal) => Promise.all([once(child, "exit"), child.kill(signal)]);
  return { ask, end };
}

for (const mode of MODES) {
  for (const app of ["running", "stopped", "killed"]) {
    const options = mode === "delete" ? notInWine("there, a mere stat of the journal can make the writer fail") : {};
    test(`journal mode ${mode}, under a busy writer that is then ${app}`, options, async (t) => {
      const { repository, file } = makeDatabase(t, mode);
      const writer = await startWriter(t, file, mode);
      const agent = new Live(repository, { isLasting: MODES.indexOf(mode) % 2 === 0 });
      // On Windows, a connection in another mode could not delete the journal that the writer keeps open.
      const migration = `${isWindows ? `pragma journal_mode = ${mode};` : ""} drop table orders`;
      const { told } = await agent.call(hidden("migrate"), () => using(file, (it) => it.exec(migration)));
      assert.match(told, /Tables emptied or dropped: orders in dev\.db\nTo bring/);
      if (app !== "running") await writer.end(app === "killed" ? "SIGKILL" : "SIGTERM");
      const { status, stdout } = repository.undo();
      assert.equal(status, 0, stdout);
      if (app === "running") {
        assert.deepEqual(await writer.ask(STATE), WHOLE);
        await writer.end("SIGTERM");
      }
      using(file, assertWhole);
    });
  }
}

for (const mode of ["wal", "delete"]) {
  test(`journal mode ${mode}, with the app killed before the snapshot and the file then removed`, async (t) => {
    const { repository, file } = makeDatabase(t, mode);
    const writer = await startWriter(t, file, mode);
    await writer.ask("pragma cache_size = 1; begin; update accounts set balance = 1; select 1");
    await writer.end("SIGKILL");
    assert.ok(existsSync(`${file}-${mode === "wal" ? "wal" : "journal"}`));
    await new Live(repository, { isLasting: false }).call(hidden("clean"), () => rmSync(file));
    assert.equal(repository.undo().status, 0);
    using(file, assertWhole);
  });
}

for (const mode of ["wal", "truncate"]) {
  test(`journal mode ${mode}, with the file emptied under an app that then goes on`, async (t) => {
    const { repository, file } = makeDatabase(t, mode);
    const writer = await startWriter(t, file, mode, "idle");
    await writer.ask("insert into orders values (1); select 1");
    await new Live(repository, { isLasting: false }).call(hidden("reset"), () => truncateSync(file));
    await writer.ask("select count(*) from sqlite_schema");
    assert.equal(repository.undo().status, 0);
    await writer.ask("insert into orders values (2); select 1");
    await writer.end("SIGTERM");
    using(file, (database) => assertWhole(database, { ...WHOLE, orders: ROWS + 2 }));
  });
}

test("a database that the host's own process has open keeps its locks", {
  skip: process.platform !== "linux",
}, async (t) => {
  const { repository, file } = makeDatabase(t, "wal");
  const own = connect(file);
  t.after(() => own.close());
  own.exec("update accounts set padding = 1 where id = 1");
  const agent = new Live(repository, { isLasting: true });
  await agent.call(hidden("migrate"), () => own.exec("delete from orders"));
  await agent.run("undo", {});
  assertWhole(own);
  // The last connection to close removes the log, and this one is the last only if ours has lost its lock.
  const writer = await startWriter(t, file, "wal");
  await writer.end("SIGTERM");
  assert.ok(existsSync(`${file}-wal`));
});
