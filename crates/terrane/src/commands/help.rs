//! `-help`, written from the table of commands.

use super::Command;

fn table(rows: impl Iterator<Item = (String, &'static str)> + Clone) -> String {
    let width = rows.clone().map(|(name, _)| name.len()).max().unwrap_or(0);
    rows.map(|(name, text)| format!("  {name:width$}  {text}\n")).collect()
}

pub fn of_commands(commands: &[&Command]) -> String {
    let rows = table(commands.iter().map(|command| (command.name.to_owned(), command.summary)));
    format!(
        "Usage: terrane [-chdir=DIR] COMMAND [flags]\n\nCommands:\n{rows}\nFor a command's flags and examples: terrane COMMAND -help\n"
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
    let examples: String =
        examples(command).map(|(line, text)| format!("  # {text}\n  terrane {line}\n\n")).collect();
    format!(
        "Usage: {}\n\n{}\n\nExamples:\n{examples}Flags:\n{rows}",
        usage.trim_end(),
        command.summary
    )
}

/// The command lines that show `command`, each with what it does.
fn examples(command: &Command) -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("examples.txt").lines().skip(1);
    lines.filter_map(|line| line.split_once(" # ")).filter(|(line, _)| {
        let words: Vec<_> = line.split(' ').map(String::from).collect();
        Command::named_by(&words).is_some_and(|named| named.name == command.name)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::COMMANDS;
    use crate::flags::Args;

    #[test]
    fn every_command_has_examples_whose_flags_it_takes() {
        for command in COMMANDS {
            assert!(of_command(command).contains(&format!("\n  terrane {}", command.name)));
            for (line, _) in examples(command) {
                let words = shlex::split(&line[command.name.len()..]).unwrap();
                let args = Args::parse(&command.all_flags(), words).expect(line);
                assert!(args.operands.is_empty() || !command.operands.is_empty(), "{line}");
            }
        }
    }
}
