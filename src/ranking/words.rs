//! Tokenization, case folding and stemming, in any script.

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::byte_runs::for_each_run;
use crate::skill::tokens::is_cjk;
use crate::util::text::Span;

/// Anything longer is a hash or an encoded blob.
const MAX_WORD_BYTES: usize = 48;

#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    /// As written. In Chinese, Japanese and Korean it is a pair of characters.
    pub text: &'a str,
    /// The bytes between the previous word and this one.
    gap: &'a [u8],
}

impl Word<'_> {
    /// Whether punctuation separates this word from the previous one. The dot in `Next.js` does not.
    pub fn starts_clause(&self) -> bool {
        let is_separator = |c| ".,;:!?|\"\n—。，、；：！？".contains(c);
        !matches!(self.gap, b" " | b".") && String::from_utf8_lossy(self.gap).contains(is_separator)
    }
}

/// Calls `visit` on each word. Every byte of every skill passes through here.
#[inline]
pub fn for_each_word<'a>(text: &'a str, mut visit: impl FnMut(Word<'a>)) {
    let bytes = text.as_bytes();
    let mut previous_end = 0;
    let mut emit = |word: Span, previous_end: &mut usize| {
        // Character pairs overlap, and have no gap.
        let gap = &bytes[word.start.min(*previous_end)..word.start];
        *previous_end = word.end;
        if word.len() <= MAX_WORD_BYTES {
            visit(Word { text: &text[word], gap });
        }
    };
    for_each_run(bytes, |run, is_ascii| {
        if run.len() > 1 && (is_ascii || bytes[run.clone()].is_ascii()) {
            emit(run, &mut previous_end);
        } else if run.len() > 1 {
            split_mixed_run(text, run, &mut |word| emit(word, &mut previous_end));
        } else if run.start >= previous_end {
            emit(run.start..run.end + measure_symbol_suffix(&bytes[run.end..]), &mut previous_end);
        }
    });
}

/// How many bytes of `rest` belong to the single letter before it, as in `A/B`, `C++` and `C#`.
fn measure_symbol_suffix(rest: &[u8]) -> usize {
    let is_word_end = |after: &[u8]| {
        after.first().is_none_or(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric())
    };
    match rest {
        [b'/' | b'&', next, after @ ..] if next.is_ascii_alphabetic() && is_word_end(after) => 2,
        [b'+', b'+', ..] => 2,
        [b'#', ..] => 1,
        _ => 0,
    }
}

/// Finds the words in a run that may contain symbols and several scripts.
fn split_mixed_run(text: &str, mut run: Span, emit: &mut dyn FnMut(Span)) {
    while let Some(first) = text[run.clone()].chars().next() {
        let rest = &text[run.clone()];
        let start = run.start;
        if let Some(script) = Script::from_char(first) {
            let length = measure_prefix(rest, |c| Script::from_char(c) == Some(script));
            for bigram in iter_bigrams(&rest[..length]) {
                emit(start + bigram.start..start + bigram.end);
            }
            run.start += length;
        } else if is_letter(first) {
            run.start += measure_prefix(rest, is_letter);
            emit(start..run.start);
        } else {
            run.start += first.len_utf8();
        }
    }
}

fn measure_prefix(text: &str, predicate: impl Fn(char) -> bool) -> usize {
    text.find(|c| !predicate(c)).unwrap_or(text.len())
}

fn is_letter(c: char) -> bool {
    // Dashes, arrows and box drawing are common in skills, and slow to look up.
    let is_symbol = matches!(c, '\u{2000}'..='\u{2bff}');
    c.is_ascii_alphanumeric()
        || !is_symbol && !is_cjk(c) && (c.is_alphanumeric() || is_combining_mark(c))
}

/// A change of script is the only word boundary that Japanese marks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Script {
    Han,
    Hiragana,
    Katakana,
    Hangul,
}

impl Script {
    /// `None` also for the Chinese particles and pronouns, which separate words as a space does.
    pub fn from_char(c: char) -> Option<Self> {
        match c {
            _ if !is_cjk(c) => None,
            '的' | '了' | '吗' | '嗎' | '呢' | '吧' | '我' | '你' | '这' | '這' | '帮' | '幫'
            | '把' | '・' => None,
            '\u{3040}'..='\u{309f}' => Some(Self::Hiragana),
            '\u{30a0}'..='\u{30ff}' => Some(Self::Katakana),
            '\u{ac00}'..='\u{d7af}' => Some(Self::Hangul),
            _ => Some(Self::Han),
        }
    }
}

/// Each pair of adjacent characters, or the only character of `run`. This matches words without a
/// dictionary, even with Korean particles attached.
fn iter_bigrams(run: &str) -> impl Iterator<Item = Span> {
    let starts = run.char_indices().map(|(offset, _)| offset);
    starts.clone().zip(starts.skip(2).chain([run.len()])).map(|(start, end)| start..end)
}

/// The word in lower case, without accents or full-width forms.
pub fn fold_word(word: &str) -> Cow<'_, str> {
    if word.bytes().all(|byte| byte.is_ascii_lowercase()) || word.starts_with(is_cjk) {
        word.into()
    } else if word.is_ascii() {
        word.to_ascii_lowercase().replace('/', "").into()
    } else {
        let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
        word.nfkd().filter(|c| !is_accent(c)).flat_map(char::to_lowercase).collect()
    }
}

/// The stem that all inflections of `folded` share.
pub fn stem_word(folded: &str) -> String {
    if !folded.is_ascii() {
        return match folded.chars().next() {
            Some('а'..='я') => Stemmer::create(Algorithm::Russian).stem(folded).into(),
            _ => folded.into(),
        };
    }
    let mut stem = Stemmer::create(Algorithm::English).stem(folded).into_owned();
    // The stemmer distinguishes `APIs` from `API`, and `optimise` from `optimize`.
    if stem == "apis" {
        stem.pop();
    } else if stem.len() > 5 && stem.ends_with("is") {
        stem.truncate(stem.len() - "is".len());
    }
    stem
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split_words(text: &str) -> Vec<String> {
        let mut words = Vec::new();
        for_each_word(text, |word| words.push(fold_word(word.text).into_owned()));
        words
    }

    #[test]
    fn tokenizer_keeps_symbols_and_folds_accents() {
        assert_eq!(
            split_words("A/B-test C++, C# or a/path"),
            ["ab", "test", "c++", "c#", "or", "a", "path"]
        );
        assert_eq!(split_words("Café ＡＰＩ cafe\u{301}"), ["cafe", "api", "cafe"]);
    }

    #[test]
    fn tokenizer_splits_cjk_into_bigrams() {
        assert_eq!(split_words("我的数据库API"), ["数据", "据库", "api"]);
        assert_eq!(split_words("テストを書く"), ["テス", "スト", "を", "書", "く"]);
        assert_eq!(split_words("배포를 해"), ["배포", "포를", "해"]);
    }

    #[test]
    fn stemmer_unifies_inflections() {
        for (first, second) in [("tests", "testing"), ("apis", "api"), ("optimise", "optimization")]
        {
            assert_eq!(stem_word(first), stem_word(second));
        }
    }
}
