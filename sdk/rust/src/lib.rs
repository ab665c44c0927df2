//! Write plugins for the wasched Kubernetes scheduler.
