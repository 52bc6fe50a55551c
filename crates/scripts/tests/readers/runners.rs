use super::{Listed, check};
use steering_scripts::packages::{self, Selection};
use steering_scripts::{Plan, just, make};

const MAKEFILE: &str = "\
include $(wildcard *.mk)
STACK ?= staging
FILES := a.c b.c
.PHONY: all clean fresh
all: a.o
\t@echo $(FILES:.c=.o) $(words $(FILES)) # kept
%.o: %.c
\t$(CC) -o $@ $<
clean:
\t-$(RM) -r $(OUT)/x $$HOME
fresh: clean all ; echo done
down: STACK = own
down:
\t$(TF) destroy $(STACK)
ifeq ($(STACK),prod)
guard: ; careful
else
guard: ; easy
endif
define greet
echo $(1)
echo again
endef
hello: ; $(call greet,you)
$(foreach t,one two,$(eval $(t): ; run $(t)))
sub: ; $(MAKE) -C sub go
loop: loop2 ; a
loop2: loop ; b
VERSION = $(shell git describe)
tag: ; git tag $(VERSION)
a.c: ; regenerate
";

fn make_plan(makefile: &str, line: &str) -> Plan {
    let operands: Vec<_> = line.split_whitespace().filter(|word| *word != "-n").collect();
    let request = make::MakeCommand {
        directory: "/app",
        operands: &operands,
        is_dry_run: line.contains("-n"),
        ..Default::default()
    };
    make::plan(&request, &mut Listed(&[("Makefile", makefile), ("common.mk", "TF = terraform"), ("a.c", "")]))
        .expect("a makefile")
}

#[test]
fn make_goals() {
    check(
        r"
        X=1 => sh: cc -o a.o a.c | sh: echo a.o b.o 2 # kept
        clean => sh: rm -f -r ${OUT}/x $HOME
        fresh OUT=b => sh: rm -f -r b/x $HOME | sh: cc -o a.o a.c | sh: echo a.o b.o 2 # kept | sh: echo done
        down => sh: terraform destroy own
        down STACK=prod => sh: terraform destroy prod
        guard => sh: easy
        guard STACK=prod => sh: careful
        hello two => sh: echo you | sh: echo again | sh: run two
        -n clean sub A=1 => sh: make -n A=1 -C sub go
        loop => sh: b | sh: a
        tag => sh: git describe | sh: git tag ?
        ",
        |line| make_plan(MAKEFILE, line),
    );
}

#[test]
fn make_requires_only_what_must_succeed() {
    let plan = make_plan("check: a.c\n\t-a\n\tb\nifeq ($(shell x),y)\n\tc\nendif\na.c: other\n\td\n", "check");
    let required: Vec<_> = plan.steps.iter().filter(|step| step.is_required).map(super::describe).collect();
    assert_eq!((plan.steps.len(), required), (5, vec!["sh: b".to_owned()]));
}

const JUSTFILE: &str = r#"
stack := "replaced"
stack := env("STACK", "staging")
out := "build" / if stack == "prod" { "p" } else { "s" }
alias d := drop
import 'more.just'
mod infra

# The first recipe is the default.
default: lint
lint:
    @eslint src
[no-cd]
drop db="shop" *flags:
    -dropdb {{flags}} \
      {{db}}
release: lint (drop "old") && lint clean
    echo {{{{x}}
clean:
    rm -rf {{ out }}
script:
    #!/usr/bin/env python3
    print("{{stack}}")
"#;

#[test]
fn just_recipes() {
    check(
        r#"
        stack=x => sh -cu eslint src
        clean => sh -cu rm -rf build/s
        stack=prod clean lint => sh -cu rm -rf build/p | sh -cu eslint src
        d a -f => sh -cu dropdb -f a
        release => sh -cu eslint src | sh -cu dropdb  old | sh -cu echo {{x}} | sh -cu rm -rf build/s
        script => /usr/bin/env python3: #!/usr/bin/env python3; print("staging")
        more => sh -cu more
        infra::down => sh -cu destroy @/app/infra
        web/up => sh -cu serve @/app/web
        web/ => sh -cu serve @/app/web
        "#,
        |line| {
            let operands: Vec<_> = line.split_whitespace().collect();
            let files = [
                ("justfile", JUSTFILE),
                ("more.just", "out := 'other'\nmore:\n  more\n"),
                ("web/Justfile", "up:\n  serve\n"),
                ("infra/mod.just", "down:\n\tdestroy\n"),
            ];
            just::plan(
                &just::JustCommand { directory: "/app", operands: &operands, ..Default::default() },
                &mut Listed(&files),
            )
            .expect("a justfile")
        },
    );
}

const PACKAGES: &[(&str, &str)] = &[
    (
        "package.json",
        r#"{"name": "root", "workspaces": ["packages/*", "!packages/old"], "scripts": {"pretest": "a", "test": "b", "lint:js": "c", "lint:fix": "d", "reset": "root"}}"#,
    ),
    ("packages/api/package.json", r#"{"name": "@acme/api", "scripts": {"reset": "api"}}"#),
    (
        "packages/web/package.json",
        r#"{"name": "@acme/web", "dependencies": {"@acme/api": "*"}, "scripts": {"reset": "web"}}"#,
    ),
    ("packages/old/package.json", r#"{"name": "old", "scripts": {"reset": "old"}}"#),
];

#[test]
fn package_scripts() {
    check(
        "
        test => sh: a | sh: b 'x y'
        missing =>
        reset * => sh: api 'x y' @/app/packages/api | sh: web 'x y' @/app/packages/web
        reset @acme/web => sh: web 'x y' @/app/packages/web
        reset ./packages/api => sh: api 'x y' @/app/packages/api
        reset !api => sh: web 'x y' @/app/packages/web
        reset web... => sh: api 'x y' @/app/packages/api | sh: web 'x y' @/app/packages/web
        reset ...web => sh: web 'x y' @/app/packages/web
        ",
        |line| {
            let words: Vec<_> = line.split_whitespace().collect();
            let selection = Selection { filters: &words[1..], ..Selection::default() };
            let request = packages::PackageCommand {
                directory: "/app",
                names: &words[..1],
                arguments: &["x y"],
                selection,
                skips_hooks: false,
            };
            packages::run(&request, &mut Listed(PACKAGES)).unwrap_or_default()
        },
    );
    check("*:j* => sh: c\ntest -- -u => sh: a | sh: b -u", |task| {
        packages::run_all("/app/src", &[task], &mut Listed(PACKAGES))
    });
    check("npm:lint:*(!fix) -q => sh: npm run lint:js -q\ntsc -w => sh: tsc -w", |task| {
        packages::concurrently("/app", &[task], &mut Listed(PACKAGES))
    });
}

#[test]
fn a_script_is_compared_apart_from_its_manifest() {
    let now = r#"{"version": "2", "scripts": {"test": "jest", "lint": "new"}}"#;
    let before = r#"{"version": "1", "scripts": {"test": "jest", "lint": "old"}}"#;
    let is_same = |name| packages::is_same_script(now, now.find(name).unwrap(), before);
    assert_eq!((is_same("\"test\""), is_same("\"lint\"")), (true, false));
}
