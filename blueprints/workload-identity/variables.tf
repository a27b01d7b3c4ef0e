variable "name" {
  description = "The name of both accounts, unless they have their own."
  type        = string
}

variable "project_id" {
  description = "The project of the Google account, and of `roles`."
  type        = string
}

variable "workload_pool" {
  description = "The cluster's pool. Take it from the cluster, so that grants wait for it. The default is that of `k8s_sa_project_id`."
  type        = string
  default     = null
}

variable "k8s_sa_project_id" {
  description = "The cluster's project, if it is not `project_id`."
  type        = string
  default     = null
}

variable "direct" {
  description = "Grant the roles to the Kubernetes account itself, with no Google account."
  type        = bool
  default     = false
}

variable "use_existing_gcp_sa" {
  description = "Use the Google account that `gcp_sa_name` names."
  type        = bool
  default     = false
}

variable "gcp_sa_name" {
  description = "The Google account's id. An existing one may also be given by email or full name."
  type        = string
  default     = null
}

variable "gcp_sa_display_name" {
  description = "The display name of a new Google account."
  type        = string
  default     = null

  validation {
    condition     = length(coalesce(var.gcp_sa_display_name, "-")) <= 100
    error_message = "A display name has at most 100 characters."
  }
}

variable "gcp_sa_description" {
  description = "The description of a new Google account."
  type        = string
  default     = null

  validation {
    condition     = length(coalesce(var.gcp_sa_description, "-")) <= 256
    error_message = "A description has at most 256 characters."
  }
}

variable "gcp_sa_create_ignore_already_exists" {
  description = "Adopt a Google account of the same id."
  type        = bool
  default     = null
}

variable "bind" {
  description = "Let the Kubernetes account act as the Google one. Turn it off where another call has done so for the same pool and name."
  type        = bool
  default     = true
}

variable "use_existing_k8s_sa" {
  description = "Use a Kubernetes account that exists."
  type        = bool
  default     = false
}

variable "annotate_k8s_sa" {
  description = "Annotate an existing Kubernetes account."
  type        = bool
  default     = true
}

variable "k8s_sa_name" {
  description = "The Kubernetes account's name."
  type        = string
  default     = null
}

variable "namespace" {
  description = "The Kubernetes account's namespace."
  type        = string
  default     = "default"
}

variable "automount_service_account_token" {
  description = "Mount a new Kubernetes account's token in its pods."
  type        = bool
  default     = false
}

variable "image_pull_secrets" {
  description = "The pull secrets of a new Kubernetes account."
  type        = list(string)
  default     = []
}

variable "roles" {
  description = "Roles in `project_id`."
  type        = list(string)
  default     = []
}

variable "additional_projects" {
  description = "Roles in other projects, by project."
  type        = map(list(string))
  default     = {}
}
