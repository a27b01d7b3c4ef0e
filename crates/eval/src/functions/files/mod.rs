//! Paths and the contents of files. Relative paths start at the working directory.

mod glob;
mod path;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use terrane_value::{Type, Value};

use super::encoding::encode_base64;
use super::strings::{MAX_RESULT_BYTES, check_size};
use super::{Args, BOOL, Function, FunctionError, Outcome, STRING, Shape, string};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("abspath", &[string("path")], STRING, absolute),
    Function::new("basename", &[string("path")], STRING, |args| {
        Ok(path::base(args.string(0)?).into())
    }),
    Function::new("dirname", &[string("path")], STRING, |args| {
        Ok(path::directory(args.string(0)?).into())
    }),
    Function::new("file", &[string("path")], STRING, |args| Ok(read_text(args.string(0)?)?.into())),
    Function::new("filebase64", &[string("path")], STRING, |args| {
        read(args.string(0)?).map(encode_base64)
    }),
    Function::new("fileexists", &[string("path")], BOOL, exists),
    Function::new("fileset", &[string("path"), string("pattern")], Shape::Set(&STRING), file_set),
    Function::new("pathexpand", &[string("path")], STRING, |args| {
        Ok(expand_home(args.string(0)?)?.into())
    }),
];

/// Opens the file that a function's first argument names, and hands it to `consume`.
pub(super) fn with_file<T>(
    path: &str,
    consume: impl FnOnce(File) -> io::Result<T>,
) -> Result<T, FunctionError> {
    File::open(locate(path)?).and_then(consume).map_err(|error| unreadable(path, &error))
}

pub(super) fn read_text(path: &str) -> Result<String, FunctionError> {
    String::from_utf8(read(path)?).map_err(|_| {
        FunctionError::new(format!("{path:?} is not UTF-8 text; filebase64 can read any file"))
    })
}

fn read(path: &str) -> Result<Vec<u8>, FunctionError> {
    let mut bytes = Vec::new();
    with_file(path, |file| file.take(MAX_RESULT_BYTES as u64 + 1).read_to_end(&mut bytes))?;
    check_size(bytes.len())?;
    Ok(bytes)
}

fn unreadable(path: &str, error: &io::Error) -> FunctionError {
    let message = match error.kind() {
        ErrorKind::NotFound => format!(
            "there is no file at {path:?}; functions read only files that exist before a run begins"
        ),
        _ => format!("{path:?} cannot be read: {error}"),
    };
    FunctionError::argument(0, message)
}

fn locate(path: &str) -> Result<String, FunctionError> {
    Ok(path::clean(&expand_home(path)?))
}

fn expand_home(path: &str) -> Result<String, FunctionError> {
    let Some(rest) = path.strip_prefix('~') else { return Ok(path.to_owned()) };
    if !rest.is_empty() && !rest.starts_with(['/', '\\']) {
        return Err(FunctionError::argument(0, "\"~\" can stand only for your own home directory"));
    }
    let home = std::env::home_dir().ok_or(FunctionError::new("the home directory is unknown"))?;
    Ok(path::clean(&format!("{}/{rest}", home.display())))
}

fn absolute(args: &Args) -> Outcome {
    let path = args.string(0)?;
    if path.starts_with('/') {
        return Ok(path::clean(path).into());
    }
    let directory = working_directory().map_err(|error| {
        FunctionError::new(format!("the working directory is unknown: {error}"))
    })?;
    Ok(path::clean(&format!("{}/{path}", directory.display())).into())
}

/// Terraform keeps the symbolic links by which the shell got here, and its results are in state.
pub fn working_directory() -> io::Result<PathBuf> {
    let physical = std::env::current_dir()?;
    let leads_here =
        |path: &PathBuf| path.is_absolute() && path.canonicalize().is_ok_and(|p| p == physical);
    Ok(std::env::var_os("PWD").map(PathBuf::from).filter(leads_here).unwrap_or(physical))
}

fn exists(args: &Args) -> Outcome {
    let path = args.string(0)?;
    match fs::metadata(locate(path)?) {
        Ok(metadata) if metadata.is_file() => Ok(true.into()),
        Ok(_) => Err(FunctionError::argument(0, format!("{path:?} is not a regular file"))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false.into()),
        Err(error) => Err(unreadable(path, &error)),
    }
}

/// The path is joined to the pattern, so it can hold wildcards too.
fn file_set(args: &Args) -> Outcome {
    let base = path::clean(args.string(0)?);
    let pattern = path::clean(&format!("{base}/{}", args.string(1)?));
    let start = Path::new(if base.starts_with('/') { "/" } else { "." });
    let components: Vec<&str> = path::names(&pattern).collect();
    let mut files = Vec::new();
    for found in glob::find(start, &components).map_err(FunctionError::new)? {
        let name = found.to_string_lossy();
        if fs::metadata(start.join(&found)).map_err(|error| unreadable(&name, &error))?.is_file() {
            files.push(path::relative(&base, &name).into());
        }
    }
    Ok(Value::set(Type::String, files))
}

#[cfg(test)]
mod tests;
