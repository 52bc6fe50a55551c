use super::{Dialect::*, Language, Language::*, MAX_BYTES, losses};

fn shown(language: Language, text: &str) -> String {
    let mut include = |path: &str| match path {
        "wipe.sql" => Some("TRUNCATE included;".to_owned()),
        "loop.sql" => Some("\\i loop.sql\n\\i loop.sql".to_owned()),
        _ => None,
    };
    let show = |loss: super::Loss| {
        let database = loss.database.map(|database| format!(" @{database}")).unwrap_or_default();
        format!("{} {}{database}", loss.resource, loss.name)
    };
    losses(language, text, &mut include).into_iter().map(show).collect::<Vec<_>>().join(", ")
}

fn check(language: Language, cases: &[(&str, &str)]) {
    let results = cases.iter().map(|(text, wanted)| (text, wanted, shown(language, text)));
    let wrong: Vec<_> = results.filter(|(_, wanted, got)| got.trim_end() != **wanted).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn postgres() {
    check(
        Sql(Postgres),
        &[
            ("drop table if exists a, public.\"B\" cascade", "table a, table public.B"),
            ("DROP SCHEMA public CASCADE; CREATE SCHEMA public", "schema public"),
            ("DROP DATABASE shop WITH (FORCE)", "database shop @shop"),
            ("TRUNCATE TABLE ONLY a, b RESTART IDENTITY", "rows a, rows b"),
            ("DELETE FROM a -- WHERE id = 1", "rows a"),
            ("DELETE FROM a WHERE 1 = 1 RETURNING *", "rows a"),
            ("DELETE FROM a WHERE true", "rows a"),
            ("UPDATE a SET b = (SELECT c FROM d WHERE e)", "rows a"),
            ("WITH gone AS (DELETE FROM a RETURNING *) SELECT * FROM gone WHERE id > 1", "rows a"),
            ("WITH x AS (SELECT 1 WHERE true) UPDATE a SET b = 1", "rows a"),
            ("EXPLAIN (ANALYZE) DELETE FROM a", "rows a"),
            ("DO $$ BEGIN IF true THEN DROP TABLE a; END IF; END $$", "table a"),
            ("BEGIN; DELETE FROM a; COMMIT; BEGIN; DELETE FROM b; ROLLBACK", "rows a"),
            ("BEGIN; DELETE FROM a; SAVEPOINT s; ROLLBACK TO s", "rows a"),
            ("\\echo it's time\n\\c other\nDELETE FROM a \\g", "rows a @other"),
            ("\\i wipe.sql\n\\i missing.sql", "rows included"),
            ("COPY a FROM stdin;\nit's\tDROP TABLE b;\n\\.\nDROP TABLE c;", "table c"),
            ("CREATE TABLE IF NOT EXISTS a (b int); DELETE FROM a", "rows a"),
            ("DROP TABLE :name", "table …"),
            ("DROP TABLE \x002\0_old", "table …_old"),
            ("SELECT 'unfinished\nDROP TABLE a;", "table a"),
            ("DROP OWNED BY app", "schema …"),
            ("DELETE FROM a WHERE id IN (SELECT id FROM b)", ""),
            ("DELETE FROM a WHERE (id = 1)", ""),
            ("UPDATE a SET b = 1 FROM c WHERE a.id = c.id", ""),
            ("EXPLAIN DELETE FROM a", ""),
            ("SELECT * FROM a FOR NO KEY UPDATE OF a", ""),
            ("SELECT a.delete, truncate FROM a", ""),
            ("SELECT $x$ DROP TABLE a $x$, E'\\' DROP TABLE b' /* DROP /* TABLE */ TABLE c */", ""),
            ("INSERT INTO a VALUES (1) ON CONFLICT (id) DO UPDATE SET b = 2", ""),
            ("MERGE INTO a USING b ON a.id = b.id WHEN MATCHED THEN UPDATE SET c = 1", ""),
            ("CREATE FUNCTION f() RETURNS void AS $$ BEGIN DELETE FROM a; END $$ LANGUAGE plpgsql", ""),
            ("CREATE POLICY p ON a FOR DELETE USING (true)", ""),
            ("CREATE TEMP TABLE t (a int); UPDATE t SET a = 1; DROP TABLE t", ""),
            ("DROP INDEX a; DROP VIEW b; ALTER TABLE c DROP COLUMN d", ""),
            ("ALTER PUBLICATION p DROP TABLE a", ""),
        ],
    );
}

#[test]
fn mysql() {
    check(
        Sql(Mysql),
        &[
            ("/*!40000 DROP DATABASE IF EXISTS `shop`*/;", "database shop @shop"),
            ("DROP SCHEMA shop", "database shop @shop"),
            ("use one\nDELETE FROM a; TRUNCATE two.b", "rows a @one, rows two.b @two"),
            ("START TRANSACTION; TRUNCATE a; ROLLBACK", "rows a"),
            ("source wipe.sql", "rows included"),
            (
                "DELIMITER //\nCREATE PROCEDURE p() BEGIN\nDELETE FROM a;\nDELETE FROM b;\nEND//\nDELIMITER ;\nDROP TABLE c;",
                "table c",
            ),
            ("INSERT INTO a VALUES ('it\\'s; DROP TABLE b') ON DUPLICATE KEY UPDATE c = 1 # DROP TABLE d", ""),
            ("UPDATE a SET b = TRUNCATE(b, 2) WHERE id = 1; SELECT TRUNCATE(1.5, 0)", ""),
            ("DROP TEMPORARY TABLE a", ""),
        ],
    );
}

#[test]
fn other_dialects() {
    check(
        Sql(Sqlite),
        &[
            (".headers on\nDELETE FROM [a b];", "rows a b"),
            (".read wipe.sql", "rows included"),
            (
                "CREATE TRIGGER t AFTER DELETE ON a BEGIN UPDATE b SET n = 0; DELETE FROM c; END; DROP TABLE d",
                "table d",
            ),
            ("UPDATE OR IGNORE a SET b = 1", "rows a"),
        ],
    );
    check(
        Sql(SqlServer),
        &[
            ("USE shop\nGO\nDELETE a\nSELECT * FROM b WHERE c = 1", "rows a @shop"),
            ("IF OBJECT_ID('a') IS NOT NULL DROP TABLE shop.dbo.a", "table shop.dbo.a @shop"),
            ("DROP TABLE #scratch", ""),
        ],
    );
    check(Sql(Other), &[("DROP KEYSPACE shop", "database shop @shop"), ("ALTER TABLE a DELETE WHERE b = 1", "")]);
}

#[test]
fn mongo() {
    check(
        Mongo,
        &[
            ("db.dropDatabase()", "database"),
            ("show dbs\nuse shop\ndb.orders.drop()", "table orders @shop"),
            ("db.getSiblingDB('a').getCollection('b').deleteMany({})", "rows b @a"),
            ("db = db.getSiblingDB('a'); db.dropDatabase()", "database a @a"),
            ("db.getCollectionNames().forEach(name => db[name].drop())", "table …"),
            ("db.runCommand({ dropDatabase: 1 })", "database"),
            ("not valid (\ndb.a.updateMany({}, { $set: { b: 1 } })", "rows a"),
            ("db.a.deleteMany({ b: 1 }); db.a.deleteMany(filter); db.a.dropIndex('b')", ""),
            ("db.log.find({ text: 'db.dropDatabase()' }) // db.a.drop()", ""),
        ],
    );
}

#[test]
fn redis_and_kubernetes() {
    check(Redis, &[("select 2\nflushdb async", "database"), ("SET a FLUSHALL", "")]);
    check(
        Kubernetes,
        &[
            ("kind: Pod\n---\nmetadata:\n  name: \"db\"\nkind: StatefulSet # data", "workload StatefulSet/db"),
            (r#"{ "kind": "Namespace", "metadata": { "name": "a" } }"#, "namespace Namespace/a"),
            ("kind: HorizontalPodAutoscaler\nspec:\n  scaleTargetRef:\n    kind: Deployment", ""),
        ],
    );
}

#[test]
fn limits_are_named() {
    assert!(shown(Sql(Postgres), &" ".repeat(MAX_BYTES + 1)).contains("512 KB"));
    assert!(shown(Sql(Postgres), "\\i loop.sql").contains("512 KB"));
}

#[test]
fn deep_nesting_is_read() {
    let nested = |inner: &str| format!("{}{inner}{}", "(".repeat(20_000), ")".repeat(20_000));
    assert_eq!(shown(Sql(Postgres), &nested("DELETE FROM a")), "rows a");
    assert_eq!(shown(Mongo, &nested("db.a.drop()")), "table a");
}
