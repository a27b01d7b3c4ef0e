//! Reads comma-separated values as strictly as Go does. The `csv` crate accepts stray and
//! unclosed quotation marks, which would turn a damaged file into wrong rows.

/// The records of `text`, which all have as many fields as the first. Empty lines are skipped.
pub(super) fn records(text: &str) -> Result<Vec<Vec<String>>, String> {
    let text = text.strip_suffix('\r').unwrap_or(text).replace("\r\n", "\n");
    let mut records: Vec<Vec<String>> = Vec::new();
    let mut rest = text.trim_start_matches('\n');
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        let on_line = |what| format!("line {} {what}", text[..start].matches('\n').count() + 1);
        let record = take_record(&mut rest).map_err(on_line)?;
        if records.first().is_some_and(|first| first.len() != record.len()) {
            return Err(on_line("does not have as many fields as the header"));
        }
        records.push(record);
        rest = rest.trim_start_matches('\n');
    }
    Ok(records)
}

fn take_record(rest: &mut &str) -> Result<Vec<String>, &'static str> {
    let mut fields = Vec::new();
    loop {
        fields.push(take_field(rest)?);
        match rest.strip_prefix(',') {
            Some(after) => *rest = after,
            None if rest.starts_with('\n') || rest.is_empty() => return Ok(fields),
            None => return Err("has a quotation mark in the middle of a field"),
        }
    }
}

fn take_field(rest: &mut &str) -> Result<String, &'static str> {
    if !rest.starts_with('"') {
        let field;
        (field, *rest) = rest.split_at(rest.find([',', '\n', '"']).unwrap_or(rest.len()));
        return Ok(field.to_owned());
    }
    // A doubled quotation mark reads as two quoted parts side by side.
    let mut parts = Vec::new();
    while let Some(inside) = rest.strip_prefix('"') {
        let part;
        (part, *rest) = inside.split_once('"').ok_or("has a quoted field that is not closed")?;
        parts.push(part);
    }
    Ok(parts.join("\""))
}
