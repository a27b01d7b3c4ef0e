//! Gathers lines until they are a whole expression, or can no longer become one.

use std::io;

enum Open {
    /// Also `${` and `%{`.
    Bracket,
    Quote,
    Comment,
    Heredoc(String),
}

/// `next_line` is told whether it continues an entry. `None` at the end of the input.
pub fn read(
    next_line: &mut impl FnMut(bool) -> Option<io::Result<String>>,
) -> io::Result<Option<String>> {
    let (mut entry, mut open) = (None::<String>, Vec::new());
    while let Some(line) = next_line(entry.is_some()).transpose()? {
        let in_heredoc = matches!(open.last(), Some(Open::Heredoc(_)));
        let gives_up = line.trim().is_empty() && !in_heredoc;
        scan(&line, &mut open);
        entry.get_or_insert_default().extend([&line, "\n"]);
        if gives_up || matches!(open.last(), None | Some(Open::Quote)) {
            break;
        }
    }
    Ok(entry)
}

fn scan(line: &str, open: &mut Vec<Open>) {
    if let Some(Open::Heredoc(marker)) = open.last() {
        if line.trim() == marker {
            open.pop();
        }
        return;
    }
    let mut rest = line.as_bytes();
    while !rest.is_empty() {
        let (mut length, mut closes) = (1, false);
        match (open.last(), rest) {
            (Some(Open::Comment), [b'*', b'/', ..]) => (length, closes) = (2, true),
            (Some(Open::Quote), [b'"', ..]) => closes = true,
            (Some(Open::Quote), [b'\\', _, ..]) => length = 2,
            (Some(Open::Quote), [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..]) => length = 3,
            (Some(Open::Quote), [b'$' | b'%', b'{', ..]) => {
                open.push(Open::Bracket);
                length = 2;
            }
            (Some(Open::Quote | Open::Comment), _) => {}
            (_, [b'#', ..] | [b'/', b'/', ..]) => return,
            (_, [b'/', b'*', ..]) => {
                open.push(Open::Comment);
                length = 2;
            }
            (_, [b'<', b'<', marker @ ..]) => {
                let marker = line[line.len() - marker.len()..].trim_start_matches('-').trim_end();
                return open.extend(
                    terrane_hcl::is_identifier(marker).then(|| Open::Heredoc(marker.into())),
                );
            }
            (_, [b'"', ..]) => open.push(Open::Quote),
            (_, [b'(' | b'[' | b'{', ..]) => open.push(Open::Bracket),
            (_, [b')' | b']' | b'}', ..]) => closes = true,
            _ => {}
        }
        open.pop_if(|_| closes);
        rest = &rest[length..];
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_entry_ends_when_nothing_is_open() {
        for entry in [
            "1\n",
            "[\n1,\n{ a = (\n2) }]\n",
            "\"(\" # (\n",
            "\"\\\"($${é\"\n",
            "\"${f(\n\"}\")}\"\n",
            "/* (\n*/ 1\n",
            "<<-E\n(\n\n  E\n",
            "f(<<E\n)\nE\n)\n",
            "[\n\n",
            "[\"unterminated\n",
            "1)\n",
        ] {
            let mut lines = entry.lines().chain(["next"]).map(|line| Ok(line.to_owned()));
            assert_eq!(super::read(&mut |_| lines.next()).unwrap().as_deref(), Some(entry));
        }
    }
}
