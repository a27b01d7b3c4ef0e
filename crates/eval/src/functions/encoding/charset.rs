//! Character encodings by their IANA names.
//!
//! `encoding_rs` has the tables, but names them as browsers do: there `latin1` and `us-ascii`
//! mean windows-1252, and nothing is ever encoded as UTF-16.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

/// Each encoding's name and then its aliases.
const NAMES: &[&str] = &[
    "utf-8 csutf8",
    "utf-16 csutf16",
    "utf-16be csutf16be",
    "utf-16le csutf16le",
    "us-ascii iso-ir-6 ansi_x3.4-1968 ansi_x3.4-1986 iso_646.irv:1991 iso646-us us ibm367 cp367 csascii",
    "iso-8859-1 iso_8859-1:1987 iso-ir-100 iso_8859-1 latin1 l1 ibm819 cp819 csisolatin1",
    "iso-8859-2 iso_8859-2:1987 iso-ir-101 iso_8859-2 latin2 l2 csisolatin2",
    "iso-8859-3 iso_8859-3:1988 iso-ir-109 iso_8859-3 latin3 l3 csisolatin3",
    "iso-8859-4 iso_8859-4:1988 iso-ir-110 iso_8859-4 latin4 l4 csisolatin4",
    "iso-8859-5 iso_8859-5:1988 iso-ir-144 iso_8859-5 cyrillic csisolatincyrillic",
    "iso-8859-6 iso_8859-6:1987 iso-ir-127 iso_8859-6 ecma-114 asmo-708 arabic csisolatinarabic",
    "iso-8859-6-e iso_8859-6-e csiso88596e",
    "iso-8859-6-i iso_8859-6-i csiso88596i",
    "iso-8859-7 iso_8859-7:1987 iso-ir-126 iso_8859-7 elot_928 ecma-118 greek greek8 csisolatingreek",
    "iso-8859-8 iso_8859-8:1988 iso-ir-138 iso_8859-8 hebrew csisolatinhebrew",
    "iso-8859-8-e iso_8859-8-e csiso88598e",
    "iso-8859-8-i iso_8859-8-i csiso88598i",
    "iso-8859-9 iso_8859-9:1989 iso-ir-148 iso_8859-9 latin5 l5 csisolatin5",
    "iso-8859-10 iso_8859-10:1992 iso-ir-157 latin6 l6 csisolatin6",
    "iso-8859-13 csiso885913",
    "iso-8859-14 iso_8859-14:1998 iso-ir-199 iso_8859-14 latin8 l8 iso-celtic csiso885914",
    "iso-8859-15 iso_8859-15 latin-9 csiso885915",
    "iso-8859-16 iso_8859-16:2001 iso-ir-226 iso_8859-16 latin10 l10 csiso885916",
    "windows-874 cswindows874",
    "windows-1250 cswindows1250",
    "windows-1251 cswindows1251",
    "windows-1252 cswindows1252",
    "windows-1253 cswindows1253",
    "windows-1254 cswindows1254",
    "windows-1255 cswindows1255",
    "windows-1256 cswindows1256",
    "windows-1257 cswindows1257",
    "windows-1258 cswindows1258",
    "ibm866 cp866 866 csibm866",
    "koi8-r cskoi8r",
    "koi8-u cskoi8u",
    "macintosh mac csmacintosh",
    "shift_jis ms_kanji csshiftjis",
    "euc-jp extended_unix_code_packed_format_for_japanese cseucpkdfmtjapanese",
    "iso-2022-jp csiso2022jp",
    "euc-kr cseuckr",
    "gbk cp936 ms936 windows-936 csgbk",
    "gb18030 csgb18030",
    "big5 csbig5",
];

pub(super) struct Charset {
    name: &'static str,
    table: &'static Encoding,
}

impl Charset {
    pub(super) fn named(name: &str) -> Option<Charset> {
        let is_wanted = |alias: &str| alias.eq_ignore_ascii_case(name.trim());
        let name = NAMES.iter().find(|names| names.split(' ').any(is_wanted))?.split(' ').next()?;
        Some(Charset { name, table: Encoding::for_label(name.as_bytes())? })
    }

    /// `None` when the encoding lacks one of the characters.
    pub(super) fn encode(&self, text: &str) -> Option<Vec<u8>> {
        let units = text.encode_utf16();
        match self.name {
            "utf-16" => {
                Some([0xfeff].into_iter().chain(units).flat_map(u16::to_be_bytes).collect())
            }
            "utf-16be" => Some(units.flat_map(u16::to_be_bytes).collect()),
            "utf-16le" => Some(units.flat_map(u16::to_le_bytes).collect()),
            _ if self.table.is_single_byte() => {
                let characters: Vec<_> = (0..=u8::MAX).map(|byte| self.character(byte)).collect();
                let byte = |c| characters.iter().position(|&known| known == Some(c));
                text.chars().map(|c| byte(c).map(|byte| byte as u8)).collect()
            }
            _ => match self.table.encode(text) {
                (bytes, _, false) => Some(bytes.into_owned()),
                _ => None,
            },
        }
    }

    /// `None` when the bytes are not text in this encoding.
    pub(super) fn decode(&self, bytes: &[u8]) -> Option<String> {
        let (table, bytes) = match (self.name, bytes) {
            ("utf-16", [0xff, 0xfe, rest @ ..]) => (UTF_16LE, rest),
            ("utf-16", [0xfe, 0xff, rest @ ..] | rest) => (UTF_16BE, rest),
            _ if self.table.is_single_byte() => {
                return bytes.iter().map(|&byte| self.character(byte)).collect();
            }
            _ => (self.table, bytes),
        };
        let text = table.decode_without_bom_handling(bytes).0;
        (!text.contains(char::REPLACEMENT_CHARACTER)).then(|| text.into_owned())
    }

    /// What a byte means in a single-byte encoding. Browsers fill gaps with control characters.
    fn character(&self, byte: u8) -> Option<char> {
        match (self.name, byte) {
            (_, ..0x80) | ("iso-8859-1" | "iso-8859-9", ..0xa0) => Some(byte.into()),
            ("us-ascii", _) => None,
            _ => self
                .table
                .decode_without_bom_handling(&[byte])
                .0
                .chars()
                .next()
                .filter(|c| !c.is_control() && *c != char::REPLACEMENT_CHARACTER),
        }
    }
}
