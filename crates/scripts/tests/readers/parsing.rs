//! What JavaScript's parser makes of odd text, and that no text makes it work without end.

use super::{Listed, check, script, steps};
use steering_scripts::code::{self, Language};
use steering_scripts::resources::{self, Loss};
use steering_scripts::{Invocation, Plan};

const HERE: Invocation = Invocation { directory: "/app", arguments: &[], prints_result: false };

fn plan(text: &str) -> Plan {
    code::plan(Language::JavaScript, &script(text), HERE, &mut Listed(&[]))
}

#[test]
fn spellings_are_understood() {
    check(
        r#"
        child_process.\u0065xec('\x61\u0062\u{63}\144') => sh: abcd
        #!/usr/bin/env node\nchild_process?.exec?.(`a${0x10}${1_0}`); return => sh: a1610
        enum A { b }; (child_process as any)!.exec(<string>'a' satisfies string) => sh: a
        unknown && child_process!.exec('a') => sh: a
        child_process.exec('a' as B.C.D) => sh: a
        for(let[,b]of[['a','b']])child_process.exec(b) => sh: b
        for(let[a,b]of[['a','b']])child_process.exec(b) => sh: b
        child_process.exec(/* 'b' */ 'a') // child_process.exec('c') => sh: a
        "#,
        plan,
    );
}

#[test]
fn a_syntax_error_is_never_silent() {
    assert_eq!(
        steps(&plan("child_process.exec('a');\nlet = = ;\nchild_process.exec('b')")),
        "sh: a | sh: b | cut short"
    );
    assert_eq!(steps(&plan("eval('a b )')")), "cut short");
    let importing = script("require('./other.js')");
    let files = &mut Listed(&[("tools/other.js", "a b )")]);
    assert!(code::plan(Language::JavaScript, &importing, HERE, files).is_cut_short);
}

#[test]
fn nests_that_are_hidden_from_a_scan_end() {
    let covers = ["/* it's */", "'\\'';", "/'/;", "`'`;", "`${'`'}`;"];
    let long_comment = format!("a</* {} */{{[", ">".repeat(1_000));
    let nests = ["a<{[", "x as ({a=", "a<()=>{[", "a<'>',{[", "a as b extends infer c extends (", &long_comment];
    for cover in covers {
        for nest in nests {
            assert!(plan(&format!("{cover} x={}", nest.repeat(60))).is_cut_short, "{cover} {nest}");
        }
    }
}

#[test]
fn work_that_grows_faster_than_the_text_is_stopped() {
    let comments_moved_often = format!("{}a{}", "a=".repeat(20_000), "/**/".repeat(20_000));
    let comments_read_often = format!("a\n{}.b", "// comment\n".repeat(20_000));
    for text in [comments_moved_often, comments_read_often, "/* ".repeat(100_000), "a<".repeat(250_000)] {
        assert_eq!(steps(&plan(&format!("child_process.exec('a');\n{text}"))), "cut short");
    }
}

#[test]
fn syntax_that_is_lowered_twice_keeps_what_came_before() {
    for (opener, closer) in [("a[", "]+=1"), ("a[", "]++"), ("switch(a){default:case()=>{", "}:}")] {
        let text = format!("child_process.exec('a');\n{}a{}", opener.repeat(30), closer.repeat(30));
        assert_eq!(steps(&plan(&text)), "sh: a | cut short", "{opener}");
    }
}

#[test]
fn a_long_ordinary_script_is_read() {
    let function =
        "// Adds.\n// Twice.\n// Really.\nfunction add(first: number, second: number) { return first + second }\n";
    let text = format!("{}child_process.exec('a')\n{}", function.repeat(1_000), "// The end.\n".repeat(100));
    assert_eq!(steps(&plan(&text)), "sh: a");
}

#[test]
fn a_mongo_script_that_takes_too_much_work_may_destroy_anything() {
    let text = format!("db.a.drop(); {}a{}", "a=".repeat(20_000), "/**/".repeat(20_000));
    let mongo = resources::Language::Mongo;
    assert_eq!(resources::losses(mongo, &text, &mut |_| None), [Loss::past_limit(mongo)]);
}
