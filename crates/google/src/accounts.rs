//! The ways in which a service account is named, and what to say when one is given for another.

use terrane_value::Value;

use crate::runtime::check::Checked;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AccountForm {
    Id,
    Email,
    Name,
    Member,
    /// The number that Google gives an account.
    UniqueId,
}

use AccountForm::{Email, Id, Member, Name, UniqueId};

impl AccountForm {
    /// The form that an attribute of `google_service_account` holds.
    pub fn held_by(attribute: &str) -> Option<Self> {
        [Id, Email, Name, Member, UniqueId]
            .into_iter()
            .find(|form| form.attribute() == attribute)
            .or((attribute == "id").then_some(Name))
    }

    fn attribute(self) -> &'static str {
        match self {
            Id => "account_id",
            Email => "email",
            Name => "name",
            Member => "member",
            UniqueId => "unique_id",
        }
    }

    fn described(self) -> &'static str {
        match self {
            Id => "an account id",
            Email => "an email",
            Name => "a full name",
            Member => "an IAM member",
            UniqueId => "a unique id",
        }
    }

    fn example(self) -> &'static str {
        match self {
            Id => "worker",
            Email => "worker@PROJECT.iam.gserviceaccount.com",
            Name => "projects/PROJECT/serviceAccounts/EMAIL",
            Member => "serviceAccount:EMAIL",
            UniqueId => "112233445566778899001",
        }
    }

    fn of(text: &str) -> Option<Self> {
        Some(match text {
            _ if text.starts_with("projects/") && text.contains("/serviceAccounts/") => Name,
            _ if text.starts_with("serviceAccount:") => Member,
            _ if text.is_empty() || text.contains(['/', ':']) && !text.contains('@') => {
                return None;
            }
            _ if text.contains('@') => Email,
            _ if text.bytes().all(|byte| byte.is_ascii_digit()) => UniqueId,
            _ => Id,
        })
    }

    /// Continues a sentence that starts with a field's name. `given` is a value or an expression.
    pub fn mistaken_for(self, wanted: Self, given: &str) -> String {
        format!(
            "must be {} ({}), but {given} is {}. Use the {:?} attribute of the service account",
            wanted.described(),
            wanted.example(),
            self.described(),
            wanted.attribute()
        )
    }
}

/// Refuses text that is recognisably in none of the forms `wanted`, of which the first is advised.
pub fn check(wanted: &[AccountForm], value: &Value) -> Checked {
    let text = value.as_str().unwrap_or_default();
    let is_fine = match AccountForm::of(text) {
        // Compute and GKE take this word for the project's default account.
        _ if text == "default" && wanted.contains(&Email) => true,
        // Members have many forms, and only an account's can be mistaken.
        Some(Email) if wanted == [Member] => {
            text.contains(':') || !text.ends_with(".gserviceaccount.com")
        }
        Some(Id | UniqueId) if wanted == [Member] => true,
        form => form.is_none_or(|form| wanted.contains(&form)),
    };
    match AccountForm::of(text) {
        Some(form) if !is_fine => Err(form.mistaken_for(wanted[0], &format!("{text:?}"))),
        _ => Ok(()),
    }
}
