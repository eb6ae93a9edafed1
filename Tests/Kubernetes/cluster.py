"""A real etcd, API server and controller manager on loopback. With no node, pods are admitted but never run."""

import json
import os
import secrets
import subprocess
from pathlib import Path

from chart import Json
from harness import ROOT, eventually, free_port, is_listening
from node import output


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.processes: list[subprocess.Popen[bytes]] = []
        self.variables = {"PATH": os.environ["PATH"], "HOME": str(folder), "KUBECONFIG": str(folder / "kubeconfig")}
        (folder / "deploy").symlink_to(ROOT / "deploy")

    def start(self) -> None:
        etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        port, token = free_port(), secrets.token_hex(16)
        (self.folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        output("openssl", "genrsa", "-out", self.folder / "accounts.pem", "2048")
        self.launch(f"""etcd --data-dir etcd --listen-client-urls {etcd} --advertise-client-urls {etcd}
            --listen-peer-urls {peer} --initial-advertise-peer-urls {peer} --initial-cluster default={peer}""")
        self.launch(f"""kube-apiserver --etcd-servers {etcd} --cert-dir certificates --token-auth-file tokens.csv
            --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port {port} --endpoint-reconciler-type none
            --authorization-mode RBAC --service-cluster-ip-range 10.96.0.0/16 --service-account-issuer https://127.0.0.1
            --service-account-key-file accounts.pem --service-account-signing-key-file accounts.pem""")
        eventually(lambda: is_listening(port), True, 180)
        self.shell(f"""
            kubectl config set-cluster test --server https://127.0.0.1:{port} \
                --certificate-authority certificates/apiserver.crt
            kubectl config set-credentials admin --token {token}
            kubectl config set-context test --cluster test --user admin
            kubectl config use-context test""")
        eventually(lambda: self.attempt("kubectl get --raw /readyz").returncode, 0, 180)
        self.launch("""kube-controller-manager --kubeconfig kubeconfig --secure-port 0 --leader-elect=false
            --controllers deployment,replicaset,serviceaccount,disruption,pvc-protection""")

    def launch(self, command: str) -> None:
        words = command.split()
        with (self.folder / f"{words[0]}.log").open("w") as log:
            self.processes.append(subprocess.Popen(words, cwd=self.folder, env=self.variables, stdout=log, stderr=log))

    def stop(self) -> None:
        for process in reversed(self.processes):
            process.kill()
            process.wait()

    def attempt(self, script: str, stdin: Json | None = None) -> subprocess.CompletedProcess[str]:
        command, text = ["bash", "-euo", "pipefail", "-c", script], json.dumps(stdin)
        return subprocess.run(
            command, cwd=self.folder, env=self.variables, input=text, capture_output=True, text=True, timeout=180
        )

    def shell(self, script: str, stdin: Json | None = None) -> str:
        """Fails on a warning too, which is how the API server reports an unknown field or an unsafe pod template."""
        done = self.attempt(script, stdin)
        assert done.returncode == 0 and "warn" not in done.stderr.lower(), done.stderr
        return done.stdout

    def enter_restricted_namespace(self, name: str) -> None:
        self.shell(f"""
            kubectl create namespace {name}
            kubectl label namespace {name} pod-security.kubernetes.io/{{enforce,warn}}=restricted
            kubectl config set-context --current --namespace {name}
            kubectl wait --for create serviceaccount/default --timeout 120s""")

    def get(self, kinds: str) -> list[Json]:
        return json.loads(self.shell(f"kubectl get {kinds} --output json"))["items"]

    def mark_ready(self, pod: Json) -> None:
        """As its kubelet would."""
        status = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}
        self.shell(f"kubectl patch pod {pod['metadata']['name']} --subresource status --patch-file /dev/stdin", status)
