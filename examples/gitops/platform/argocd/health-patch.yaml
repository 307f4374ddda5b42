# A patch for the ConfigMap argocd-cm. Argo CD has no health check for Applications, so without it their waves do not wait.
# It never says Degraded, which would fail the root's sync: a new Gateway is degraded until its certificate is issued.
data:
  resource.customizations.health.argoproj.io_Application: |
    local status = obj.status or {}
    local sync = (status.sync or {}).status or "Unknown"
    local health = (status.health or {}).status or "Unknown"
    if sync == "Synced" and health == "Healthy" then
      return { status = "Healthy" }
    end
    return { status = "Progressing", message = sync .. ", " .. health }
