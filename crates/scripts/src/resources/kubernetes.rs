//! The objects in Kubernetes manifests whose deletion takes data or a service with it.

use super::Loss;

fn resource(kind: &str) -> Option<&'static str> {
    match kind {
        "Namespace" => Some("namespace"),
        "PersistentVolume" | "PersistentVolumeClaim" | "VolumeSnapshot" => Some("volume"),
        "Deployment"
        | "StatefulSet"
        | "DaemonSet"
        | "ReplicaSet"
        | "ReplicationController"
        | "CronJob"
        | "CustomResourceDefinition"
        | "List" => Some("workload"),
        _ => None,
    }
}

pub(super) fn losses(text: &str) -> Vec<Loss> {
    if let Ok(object) = serde_json::from_str::<serde_json::Value>(text) {
        return loss(object["kind"].as_str(), object["metadata"]["name"].as_str()).into_iter().collect();
    }
    text.split("\n---").filter_map(|document| loss(top_level_kind(document), name(document))).collect()
}

fn loss(kind: Option<&str>, name: Option<&str>) -> Option<Loss> {
    let kind = kind?;
    Some(Loss::new(resource(kind)?, &format!("{kind}/{}", name.unwrap_or("…")), None))
}

/// A `kind` that is indented refers to another object, as in an autoscaler's target.
fn top_level_kind(document: &str) -> Option<&str> {
    document.lines().find_map(|line| scalar(line, "kind:"))
}

fn name(document: &str) -> Option<&str> {
    document
        .lines()
        .skip_while(|line| !line.starts_with("metadata:"))
        .find_map(|line| scalar(line.trim_start(), "name:"))
}

fn scalar<'t>(line: &'t str, key: &str) -> Option<&'t str> {
    Some(line.strip_prefix(key)?.split_whitespace().next()?.trim_matches(['"', '\'']))
}
