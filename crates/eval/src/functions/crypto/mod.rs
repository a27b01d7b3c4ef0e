//! Hashes of strings and files, identifiers, and decryption.

mod private_key;

use std::io::{self, Write};

use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use terrane_value::Value;
use uuid::Uuid;

use super::declaration::Param;
use super::encoding::{base64_argument, encode_base64};
use super::{Args, Function, FunctionError, Outcome, STRING, files, number, string};

const TEXT: &[Param] = &[string("str")];
const PATH: &[Param] = &[string("path")];

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("base64sha256", TEXT, STRING, |args| of_text::<Sha256>(args).map(encode_base64)),
    Function::new("base64sha512", TEXT, STRING, |args| of_text::<Sha512>(args).map(encode_base64)),
    Function::new("bcrypt", TEXT, STRING, bcrypt).variadic(number("cost")).impure(),
    Function::new("filebase64sha256", PATH, STRING, |args| {
        of_file::<Sha256>(args).map(encode_base64)
    }),
    Function::new("filebase64sha512", PATH, STRING, |args| {
        of_file::<Sha512>(args).map(encode_base64)
    }),
    Function::new("filemd5", PATH, STRING, |args| of_file::<Md5>(args).map(encode_hex)),
    Function::new("filesha1", PATH, STRING, |args| of_file::<Sha1>(args).map(encode_hex)),
    Function::new("filesha256", PATH, STRING, |args| of_file::<Sha256>(args).map(encode_hex)),
    Function::new("filesha512", PATH, STRING, |args| of_file::<Sha512>(args).map(encode_hex)),
    Function::new("md5", TEXT, STRING, |args| of_text::<Md5>(args).map(encode_hex)),
    Function::new("rsadecrypt", &[string("ciphertext"), string("privatekey")], STRING, rsa_decrypt),
    Function::new("sha1", TEXT, STRING, |args| of_text::<Sha1>(args).map(encode_hex)),
    Function::new("sha256", TEXT, STRING, |args| of_text::<Sha256>(args).map(encode_hex)),
    Function::new("sha512", TEXT, STRING, |args| of_text::<Sha512>(args).map(encode_hex)),
    Function::new("uuid", &[], STRING, |_| Ok(Uuid::new_v4().to_string().into())).impure(),
    Function::new("uuidv5", &[string("namespace"), string("name")], STRING, uuid_v5),
];

const DEFAULT_BCRYPT_COST: u32 = 10;

fn of_text<Hash: Digest>(args: &Args) -> Result<Vec<u8>, FunctionError> {
    Ok(Hash::digest(args.string(0)?).to_vec())
}

fn of_file<Hash: Digest + Write>(args: &Args) -> Result<Vec<u8>, FunctionError> {
    let mut hash = Hash::new();
    files::with_file(args.string(0)?, |mut file| io::copy(&mut file, &mut hash))?;
    Ok(hash.finalize().to_vec())
}

fn encode_hex(bytes: Vec<u8>) -> Value {
    hex::encode(bytes).into()
}

fn bcrypt(args: &Args) -> Outcome {
    if args.len() > 2 {
        return Err(FunctionError::argument(2, "only one cost can be given"));
    }
    let cost = match args.get(1).map(|_| args.integer(1)).transpose()? {
        None | Some(..4) => DEFAULT_BCRYPT_COST,
        Some(cost @ 4..=31) => cost as u32,
        Some(_) => return Err(FunctionError::argument(1, "it must be at most 31")),
    };
    let password = args.string(0)?;
    if password.len() > 72 {
        return Err(FunctionError::argument(0, "it must be at most 72 bytes long"));
    }
    let hash = bcrypt::hash_with_result(password, cost)
        .map_err(|error| FunctionError::new(error.to_string()))?;
    Ok(hash.format_for_version(bcrypt::Version::TwoA).into())
}

fn rsa_decrypt(args: &Args) -> Outcome {
    let ciphertext = base64_argument(args)?;
    let key = private_key::parse(args.string(1)?)
        .ok_or(FunctionError::argument(1, "it is not an unencrypted RSA private key in PEM"))?;
    let bytes = key
        .decrypt(rsa::Pkcs1v15Encrypt, &ciphertext)
        .map_err(|_| FunctionError::new("the key does not decrypt the ciphertext"))?;
    Ok(Value::string(String::from_utf8_lossy(&bytes)))
}

fn uuid_v5(args: &Args) -> Outcome {
    let namespace = match args.string(0)? {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => Uuid::try_parse(other)
            .map_err(|_| FunctionError::argument(0, "it must be dns, url, oid, x500 or a UUID"))?,
    };
    Ok(Uuid::new_v5(&namespace, args.string(1)?.as_bytes()).to_string().into())
}

#[cfg(test)]
mod tests;
