//! `-help`, written from the table of commands.

use super::Command;

fn table(rows: impl Iterator<Item = (String, &'static str)> + Clone) -> String {
    let width = rows.clone().map(|(name, _)| name.len()).max().unwrap_or(0);
    rows.map(|(name, text)| format!("  {name:width$}  {text}\n")).collect()
}

pub fn of_commands(commands: &[&Command]) -> String {
    let rows = table(commands.iter().map(|command| (command.name.to_owned(), command.summary)));
    format!(
        "Usage: terrane [-chdir=DIR] COMMAND [flags]\n\nCommands:\n{rows}\nFor a command's flags: terrane COMMAND -help\n"
    )
}

pub fn of_command(command: &Command) -> String {
    let flags = command.all_flags();
    let rows = table(flags.iter().map(|flag| match flag.value {
        Some(value) if flag.is_optional => (format!("-{}[={value}]", flag.name), flag.help),
        Some(value) => (format!("-{}={value}", flag.name), flag.help),
        None => (format!("-{}", flag.name), flag.help),
    }));
    let usage = format!("terrane [-chdir=DIR] {} [flags] {}", command.name, command.operands);
    format!("Usage: {}\n\n{}\n\nFlags:\n{rows}", usage.trim_end(), command.summary)
}
