//! Holds our parser against conch-parser on generated POSIX scripts.

use super::*;
use crate::limits::Budget;
use bumpalo::Bump;
use fastrand::Rng;

/// `C` stands for a list, `S` for a simple command and `W` for a word.
const COMMANDS: [&str; 20] = [
    "S",
    "S",
    "S && S || S",
    "! S | S |\n S",
    "S & S",
    "( C )",
    "{ C; }",
    "{ C\n} >W 2>&1",
    "if C; then C; fi",
    "if C\nthen C\nelif C; then C; else C; fi",
    "while C; do C; done",
    "until C\ndo C\ndone <W",
    "for v in W W; do C; done",
    "for v do C; done",
    "case W in W|W) C;; (W) C\n;; *) ;; esac",
    "f() { C; }",
    "S # it's a (comment\nS",
    "S &&\n\n S",
    "v=W",
    "cat <<'END' | cat\n$(not run) fi )\nEND\nS",
];
const SIMPLE: [&str; 6] = ["a", "b W", "c W W", "v=W u= d W", ">W e W 2>>W", "g \\\n W <W"];
const WORDS: [&str; 20] = [
    "w",
    "-f",
    "done",
    "x=y",
    "a#b",
    "'s; $q'",
    "\"d | \\\"q\\$\"",
    "\\;\\ ",
    "$v",
    "\"$1$@\"",
    "${v}x",
    "${v:-W}",
    "${v%%W}",
    "$( C )",
    "\"$( C )\"",
    "`b c`",
    "\"`b \\`c\\``\"",
    "*.?",
    "~/p",
    "''",
];

fn generate(rng: &mut Rng, template: &str, depth: usize) -> String {
    let mut expand = |symbol: char| {
        let choices: &[&str] = match (symbol, depth) {
            ('C' | 'S', 0) => &SIMPLE[..1],
            ('W', 0) => &WORDS[..11],
            ('C', _) => &COMMANDS,
            ('S', _) => &SIMPLE,
            ('W', _) => &WORDS,
            _ => return symbol.to_string(),
        };
        let template = choices[rng.usize(..choices.len())];
        generate(rng, template, depth.saturating_sub(1))
    };
    template.chars().map(&mut expand).collect()
}

fn all<T>(items: &[T], shape: impl Fn(&T) -> String) -> String {
    items.iter().map(shape).collect::<Vec<_>>().join("·")
}

fn parts_shape(parts: &[Part], quoted: bool) -> String {
    let shape = |part: &Part| match part.kind {
        PartKind::Literal(text) => text.to_owned(),
        PartKind::Double(inner) => parts_shape(inner, true),
        PartKind::Command(body) => format!("<{quoted} {}>", shape(body)),
        PartKind::Parameter(own) => {
            format!("<{quoted} {}{}{}>", own.name, own.operator, parts_shape(own.operand, false))
        }
        _ => part.raw.to_owned(),
    };
    parts.iter().map(shape).collect()
}

fn word_shape(word: &Word) -> String {
    if word.parts.is_empty() { word.raw.to_owned() } else { parts_shape(word.parts, false) }
}

fn simple_shape(simple: &Simple) -> String {
    let assignments = all(simple.assignments, |assignment| match &assignment.value {
        Assigned::Scalar(word) => format!("{}={}", assignment.name, word_shape(word)),
        Assigned::Array(_) => assignment.raw.to_owned(),
    });
    let redirects = all(simple.redirects, |redirect| {
        format!(
            "{}{}{}",
            redirect.descriptor,
            redirect.operator.replace("<<<", "<<"),
            word_shape(&redirect.target.get())
        )
    });
    format!("[{assignments}|{}|{redirects}]", all(simple.words, word_shape))
}

/// The tree without its spelling.
fn shape(node: &Node) -> String {
    match *node {
        Node::Simple(simple) => simple_shape(simple),
        Node::Sequence([only]) | Node::ReadsStatus(only) => shape(only),
        Node::Sequence(items) => format!("list({})", all(items, shape)),
        Node::AndOr(members) => {
            format!("chain({})", all(members, |(connector, node)| format!("{connector:?}{}", shape(node))))
        }
        Node::Pipeline(members) => format!("pipe({})", all(members, shape)),
        Node::Not(inner) => format!("not({})", shape(inner)),
        Node::Background(inner) => format!("job({})", shape(inner)),
        Node::Subshell(inner) => format!("sub({})", shape(inner)),
        Node::If(arms) => format!("if({})", all(arms, |(condition, body)| shape(condition) + &shape(body))),
        Node::While(own) => format!("while({} {} {})", own.until, shape(&own.condition), shape(&own.body)),
        Node::For(own) => {
            format!("for({} {:?} {})", own.name, own.words.map(|words| all(words, word_shape)), shape(&own.body))
        }
        Node::Case(own) => {
            format!(
                "case({} {})",
                word_shape(&own.subject),
                all(own.arms, |arm| all(arm.patterns, word_shape) + &shape(&arm.body))
            )
        }
        Node::Function(own) => format!("def({} {})", own.name, shape(&own.body)),
        Node::Redirected(own) => shape(&own.body) + &simple_shape(&own.tail),
        Node::Timed(_) | Node::Test(_) | Node::Arithmetic(_) => panic!("not POSIX: {node:?}"),
    }
}

#[test]
fn our_parser_reads_posix_scripts_as_conch_parser_does() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..1500 {
        let (arena, budget) = (Bump::new(), Budget::default());
        let text = generate(&mut rng, "C\nC", 4);
        let ours = parse(&arena, &budget, &text);
        assert!(ours.errors.is_empty(), "{text}\n{:?}", ours.errors);
        let lowered = posix_reading(&text, &budget).expect("the script is within the limits");
        assert_eq!(shape(ours.body), shape(parse(&arena, &budget, &lowered).body), "\n{text}\n---\n{lowered}");
    }
}
