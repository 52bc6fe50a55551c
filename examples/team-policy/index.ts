/** The policy, with the examples that `pi-steering test` holds each of its rules to. */

import type { Rule, SteeringConfig } from "pi-steering-native";
import policy from "./policy.ts";

const edit = { write: { path: "src/app.ts", content: "changed" } };
const app = { "src/app.ts": "as committed" };
const applied = { "db/migrations/001.sql": "create table orders ()" };
const newMigration = { write: { path: "db/migrations/002.sql", content: "" } };
const kubeconfig = (current: string) => ({
  "~/.kube/config": `current-context: ${current}\ncontexts: [{ name: dev }, { name: eu-prod }]`,
});

const examples: Record<string, Rule["examples"]> = {
  "no-push-to-main": {
    block: ["git push origin topic:main", { command: "git push", branch: "main" }],
    allow: ["git push origin main:topic", { command: "git push -u origin HEAD", branch: "topic" }],
  },
  "test-before-push": {
    block: [
      { command: "git push", files: app },
      { command: "git push", files: app, after: ["pnpm test | tail"] },
      { command: "git push", files: app, after: ["pnpm test", edit] },
    ],
    allow: ["pnpm test && git push", { command: "git push", files: app, after: [edit, "pnpm test"] }],
  },
  "no-skipped-hooks": {
    block: ["git push --no-verify", "git commit -nm 'fix: it'"],
    allow: ["git push -n", "git commit -m --no-verify"],
  },
  "conventional-commits": {
    block: ["git commit -am stuff"],
    allow: ["git commit -am 'fix(api): retry'", "git commit --amend --no-edit", "echo 'docs: why' | git commit -F -"],
  },
  "no-prod-cluster": {
    block: ["helm --kube-context eu-prod list", { command: "kubectl get pods", files: kubeconfig("eu-prod") }],
    allow: [
      "kubectl --context dev get pods -n products",
      { command: "kubectl config use-context dev && kubectl get pods", files: kubeconfig("eu-prod") },
    ],
  },
  "no-prod-folder": {
    block: ["cd infra/prod && terraform plan", "terraform -chdir=infra/production apply"],
    allow: [{ command: "terraform plan", cwd: "/infra/staging" }],
  },
  "no-prod-workspace": {
    block: ["TF_WORKSPACE=prod terraform plan", "terraform apply -var-file=prod.tfvars"],
    allow: ["terraform apply -var-file=staging.tfvars", "terraform workspace list"],
  },
  "use-pnpm": { block: ["cd web && npm install"], allow: ["pnpm install", "echo npm install"] },
  "keep-migrations": {
    block: [{ command: "sed -i s/a/b/ db/migrations/*.sql", branch: "topic", files: applied }],
    allow: [{ command: "echo >> db/migrations/002.sql", branch: "topic", files: applied, after: [newMigration] }],
  },
  "no-env-files": {
    block: [{ read: { path: ".env" } }, { command: "grep -r KEY .", files: { ".env": "KEY=1" } }],
    allow: ["cat .env.example"],
  },
};

const rules = policy.rules?.map((rule) => ({ ...rule, examples: examples[rule.name] }));

export default { ...policy, rules } satisfies SteeringConfig;
