variable "gce_keyring_name" {
  description = "The ring for disk keys."
  type        = string
  default     = "disks"
}

variable "gcs_kms_ring_name" {
  description = "The ring for the key of the buckets."
  type        = string
  default     = "storage"
}

variable "gcs_use_existing_keyring" {
  description = "That ring exists."
  type        = bool
  default     = false
}

variable "gcs_kms_key_name" {
  description = "The key of the buckets."
  type        = string
  default     = "buckets"
}

variable "key_rotation_period" {
  description = "How often keys rotate."
  type        = string
  default     = "7776000s"
}

variable "kms_prevent_destroy" {
  description = "Refuse to destroy the keys."
  type        = bool
  default     = true
}

variable "gcs_location" {
  description = "The region of the buckets. The default is `region`."
  type        = string
  default     = null

  validation {
    condition     = can(regex("(?i)^us(-|$)", coalesce(var.gcs_location, "us")))
    error_message = "The buckets must be in the US."
  }
}

variable "input_bucket_name" {
  description = "The bucket that HPC nodes read."
  type        = string
}

variable "output_bucket_name" {
  description = "The bucket that HPC nodes write."
  type        = string
}

variable "bucket_lifecycle_file" {
  description = "The path of lifecycle rules in Cloud Storage's JSON form."
  type        = string
}

variable "parent_id" {
  description = "The organisation's number."
  type        = string
}

variable "policy_name" {
  description = "The title of a new access policy."
  type        = string
  default     = "itar"
}

variable "policy_scope" {
  description = "The folder, as folders/NUMBER, to which that policy is limited. It must hold both projects."
  type        = string
  default     = null
}

variable "access_policy" {
  description = "The number of an access policy to use instead."
  type        = string
  default     = null
}

variable "perimeter_name" {
  description = "The perimeter."
  type        = string
  default     = "itar"
}

variable "access_level_name" {
  description = "The access level of `members`."
  type        = string
  default     = "deployers"
}

variable "members" {
  description = "Who may call from outside the perimeter. Include whoever applies this."
  type        = list(string)
}

variable "deny_policy_name" {
  description = "The IAM deny policy."
  type        = string
  default     = "itar"
}
