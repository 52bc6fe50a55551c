import { defineConfig } from "pi-steering-native";

const git = { tool: "bash", command: "git" } as const;
const cluster = { tool: "bash", command: ["kubectl", "helm"] } as const;
const terraform = { tool: "bash", command: "terraform" } as const;
const migrations = { tool: "file", access: "write", paths: ["db/migrations/*"] } as const;
const envFiles = { tool: "file", access: "read", paths: [".env", ".env.*", "!.env.example"] } as const;

const PROD = /(^|[^a-z])prod(uction)?($|[^a-z])/;
const CONVENTIONAL = /^(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\(.+\))?!?: \S/;
const passing = { inputMatches: { command: /^pnpm (run )?test$/ }, exitCode: 0 };
const untested = { event: "tested", in: "session", sinceChange: true } as const;
const prodWorkspace = [
  { program: "terraform", env: { TF_WORKSPACE: PROD } },
  { program: "terraform", option: { "-var-file": PROD } },
  { program: "terraform", subcommand: "workspace select", operand: PROD },
];
const badCommit = {
  program: "git",
  subcommand: "commit",
  except: [{ option: { "--message": CONVENTIONAL } }, { stdin: CONVENTIONAL }, { flag: ["--no-edit", "--fixup"] }],
};

export default defineConfig({
  requiresVersion: "0.1.0",
  observers: [{ name: "test-runs", writes: ["tested"], watch: passing }],
  rules: [
    { name: "no-push-to-main", ...git, when: { pushesTo: /^main$/ }, reason: "Push a branch, and open a PR." },
    { name: "test-before-push", ...git, when: { subcommand: "push", missing: untested }, reason: "Run `pnpm test`." },
    { name: "no-skipped-hooks", ...git, when: { flag: "--no-verify" }, reason: "Fix what the hook reports." },
    { name: "conventional-commits", tool: "bash", command: badCommit, reason: 'Write it as -m "fix(api): …".' },
    { name: "no-prod-cluster", ...cluster, when: { kubeContext: PROD }, reason: "Only CI touches production." },
    { name: "no-prod-folder", ...terraform, when: { cwd: /\/prod(uction)?(\/|$)/ }, reason: "Leave production to CI." },
    { name: "no-prod-workspace", tool: "bash", command: prodWorkspace, reason: "Leave production to CI." },
    { name: "use-pnpm", tool: "bash", command: ["npm", "npx"], reason: "Use pnpm, or pnpm dlx." },
    { name: "keep-migrations", ...migrations, onBranch: "main", reason: "It has been applied. Add a new migration." },
    { name: "no-env-files", ...envFiles, reason: "They hold secrets. Read .env.example." },
  ],
});
