mod codecs;
mod notation;
mod recorded;
mod values;
