variable "hpc_instance_name" {
  description = "What the names of the HPC machines start with."
  type        = string
  default     = "hpc"
}

variable "hpc_num_instances" {
  description = "How many there are."
  type        = number
  default     = 1
}

variable "hpc_machine_type" {
  description = "Their machine type."
  type        = string
  default     = "c2-standard-4"
}

variable "hpc_source_image" {
  description = "Their image family."
  type        = string
  default     = "hpc-rocky-linux-8"
}

variable "hpc_source_image_project" {
  description = "That family's project."
  type        = string
  default     = "cloud-hpc-image-public"
}

variable "hpc_disk_size" {
  description = "Their boot disk, in GB."
  type        = number
  default     = 50
}

variable "hpc_zone" {
  description = "Their zone. The default is the region's first."
  type        = string
  default     = null
}

variable "hpc_tags" {
  description = "Their network tags."
  type        = list(string)
  default     = []
}

variable "hpc_service_account" {
  description = "The email of their account. Without one they get their own."
  type        = string
  default     = null
}

variable "hpc_deletion_protection" {
  description = "Protect them from deletion."
  type        = bool
  default     = true
}

variable "hpc_keyring_name" {
  description = "The ring of their disk key. The default is `gce_keyring_name`."
  type        = string
  default     = null
}

variable "hpc_use_existing_keyring" {
  description = "That ring exists, or is `gce_keyring_name`."
  type        = bool
  default     = false
}

variable "db_instance_name" {
  description = "What the names of the database machines start with."
  type        = string
  default     = "db"
}

variable "db_num_instances" {
  description = "How many there are."
  type        = number
  default     = 1
}

variable "db_machine_type" {
  description = "Their machine type. It must support AMD SEV."
  type        = string
  default     = "n2d-standard-4"
}

variable "db_source_image" {
  description = "Their image family."
  type        = string
  default     = "ubuntu-2404-lts-amd64"
}

variable "db_source_image_project" {
  description = "That family's project."
  type        = string
  default     = "ubuntu-os-cloud"
}

variable "db_disk_size_gb" {
  description = "Their boot disk, in GB."
  type        = number
  default     = 50
}

variable "db_zone" {
  description = "Their zone. The default is the region's first."
  type        = string
  default     = null
}

variable "db_tags" {
  description = "Their network tags."
  type        = list(string)
  default     = []
}

variable "db_service_account" {
  description = "The email of their account. Without one they get their own."
  type        = string
  default     = null
}

variable "db_deletion_protection" {
  description = "Protect them from deletion."
  type        = bool
  default     = true
}

variable "db_keyring_name" {
  description = "The ring of their disk key. The default is `gce_keyring_name`."
  type        = string
  default     = null
}

variable "db_use_existing_keyring" {
  description = "That ring exists, or is `gce_keyring_name`."
  type        = bool
  default     = false
}

variable "dmz_instance_name" {
  description = "What the names of the DMZ machines start with."
  type        = string
  default     = "dmz"
}

variable "dmz_num_instances" {
  description = "How many there are."
  type        = number
  default     = 1
}

variable "dmz_machine_type" {
  description = "Their machine type. It must support AMD SEV."
  type        = string
  default     = "n2d-standard-4"
}

variable "dmz_source_image" {
  description = "Their image family."
  type        = string
  default     = "ubuntu-2404-lts-amd64"
}

variable "dmz_source_image_project" {
  description = "That family's project."
  type        = string
  default     = "ubuntu-os-cloud"
}

variable "dmz_disk_size_gb" {
  description = "Their boot disk, in GB."
  type        = number
  default     = 50
}

variable "dmz_zone" {
  description = "Their zone. The default is the region's first."
  type        = string
  default     = null
}

variable "dmz_tags" {
  description = "Their network tags."
  type        = list(string)
  default     = []
}

variable "dmz_service_account" {
  description = "The email of their account. Without one they get their own."
  type        = string
  default     = null
}

variable "dmz_deletion_protection" {
  description = "Protect them from deletion."
  type        = bool
  default     = true
}

variable "dmz_keyring_name" {
  description = "The ring of their disk key. The default is `gce_keyring_name`."
  type        = string
  default     = null
}

variable "dmz_use_existing_keyring" {
  description = "That ring exists, or is `gce_keyring_name`."
  type        = bool
  default     = false
}
