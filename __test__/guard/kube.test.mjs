import assert from "node:assert/strict";
import { test } from "node:test";
import { stage } from "./stage.mjs";

const kubeconfig = (current) => `current-context: ${current}\ncontexts:\n- name: dev\n- name: prod-eu\n`;
const config = `export default { rules: [
  { name: "r", tool: "bash", command: ["kubectl", "helm", "flux"], when: { kubeContext: /^prod/ }, reason: "No." },
] };`;
const untracked = {
  "dev.yaml": kubeconfig("dev"),
  "prod.yaml": kubeconfig("prod-eu"),
  "none.yaml": "",
  "bad.yaml": "[",
};

// Each row: a command, and whether it is stopped when the current context is dev, and when it is prod-eu.
const ROWS = [
  ["kubectl get pods -n prod", false, true],
  ["kubectl get pods --context=prod-eu", true, true],
  ["kubectl --context dev exec web -- tool --context prod", false, false],
  ['kubectl --context "$WHERE" get pods', true, true],
  ["helm --kube-context prod-eu list", true, true],
  ["HELM_KUBECONTEXT=dev helm list", false, false],
  ["HELM_KUBECONTEXT=dev kubectl get pods", false, true],
  ["flux --context prod-eu get all", true, true],
  ["kubectl --kubeconfig prod.yaml get pods", true, true],
  ["export KUBECONFIG=$PWD/dev.yaml; cd src; kubectl get pods", false, false],
  ["KUBECONFIG=none.yaml:gone.yaml:prod.yaml:dev.yaml kubectl get pods", true, true],
  ["KUBECONFIG=prod.yaml kubectl --kubeconfig=dev.yaml get pods", false, false],
  ["KUBECONFIG=bad.yaml kubectl get pods", true, true],
  ["KUBECONFIG=/dev/null kubectl get pods", false, false],
  ["kubectl config use-context dev", false, false],
  ["kubectl config use-context dev; kubectl get pods", false, false],
  ["kubectl config use-context dve; kubectl get pods", false, true],
  ["(kubectl config use prod-eu) && helm list", true, true],
  ["kubectx prod-eu; kubectl get pods", true, true],
  ["kubectx - && kubectl get pods", true, true],
  ["test -e x && kubectx dev; kubectl get pods", false, true],
  ["kubectl --kubeconfig prod.yaml config use-context dev && kubectl get pods", false, true],
  ["aws eks update-kubeconfig --name shop && kubectl get pods", true, true],
  ["cp prod.yaml ~/.kube/config && kubectl get pods", true, true],
  ["cat prod.yaml > new.yaml; kubectl --kubeconfig new.yaml get pods", true, true],
  ["cat ~/.kube/config; kubectl get pods", false, true],
  ["kubectl version --client; helm lint .; kubectl apply --help", false, false],
];

for (const [column, current] of ["dev", "prod-eu"].entries()) {
  test(`the context in force, starting from ${current}`, async (t) => {
    const { judge } = await stage(t, { config, untracked, home: { ".kube/config": kubeconfig(current) } });
    const wrong = [];
    for (const [command, ...stopped] of ROWS) {
      const [finding] = (await judge(command)).findings;
      if ((finding?.rule === "r") !== stopped[column]) wrong.push(command);
    }
    assert.deepEqual(wrong, []);
    const notes = async (command) => (await judge(command)).findings[0].notes;
    assert.deepEqual(await notes("KUBECONFIG=prod.yaml helm list"), ["The context in force is `prod-eu`."]);
    assert.match((await notes("KUBECONFIG=bad.yaml helm list"))[0], /bad\.yaml`: it is not valid YAML/);
  });
}
