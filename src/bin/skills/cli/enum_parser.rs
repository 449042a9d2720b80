//! Parses a library enum as an option's value, since the library does not depend on clap.

use std::str::FromStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use strum::{EnumMessage, ParseError, VariantArray};

/// Accepts each variant's name. Its doc comment is the value's help.
pub fn build_enum_parser<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + EnumMessage + FromStr<Err = ParseError> + Copy + Send + Sync,
    &'static str: From<T>,
{
    let values = T::VARIANTS.iter().map(|&variant| {
        PossibleValue::new(<&str>::from(variant)).help(variant.get_documentation())
    });
    PossibleValuesParser::new(values).try_map(|name| name.parse::<T>())
}
