//! Everything that reaches the terminal: text that cannot act as an escape, and the JSON envelope.

use std::{
    cell::{OnceCell, RefCell},
    io::{ErrorKind, Write},
    sync::LazyLock,
};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use grid_core::{Millis, Refusal, Stage};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Serialize;

pub type Done = Result<(), Refusal>;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
const ALARM: Style = AnsiColor::Red.on_default().bold();

/// Where neither stream shows colour, none is added only to be stripped.
static IS_COLOURED: LazyLock<bool> = LazyLock::new(|| {
    [AutoStream::choice(&std::io::stdout()), AutoStream::choice(&std::io::stderr())] != [ColorChoice::Never; 2]
});

pub fn stage_style(stage: Stage) -> Style {
    match stage {
        Stage::Inbox => PLAIN,
        Stage::Prepare | Stage::Doing => AnsiColor::Blue.on_default(),
        Stage::Review => AnsiColor::Yellow.on_default(),
        Stage::Deliver | Stage::Verify => AnsiColor::Green.on_default(),
        Stage::Close => DIM,
    }
}

pub fn timestamp(at: Millis) -> String {
    format!("{:.0}", jiff::Timestamp::from_millisecond(at).unwrap_or_default())
}

/// Whether a terminal would act on it. Direction overrides can make a line read as something it is not.
fn acts(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Lines for a person. Whatever is added is shown as it is, and colour goes only to a terminal.
#[derive(Default)]
pub struct Text(String);

impl Text {
    pub fn add(&mut self, style: Style, text: &str) -> &mut Self {
        let is_styled = *IS_COLOURED && style != PLAIN;
        if is_styled {
            self.0 += &style.render().to_string();
        }
        let is_plain_ascii = text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~'));
        if !is_plain_ascii && text.contains(acts) {
            text.chars().for_each(|c| if acts(c) { self.0.extend(c.escape_default()) } else { self.0.push(c) });
        } else {
            self.0 += text;
        }
        if is_styled {
            self.0 += &style.render_reset().to_string();
        }
        self
    }

    /// A return before a line feed moves nothing, and a patch of a CRLF file needs it.
    pub fn add_keeping_crlf(&mut self, style: Style, line: &str) -> &mut Self {
        let text = line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line);
        self.add(style, text).0 += &line[text.len()..];
        self
    }

    pub fn line(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.add(PLAIN, text.as_ref()).add(PLAIN, "\n")
    }

    /// `label: text`, with any further lines indented so that they cannot pose as labels.
    pub fn labelled(&mut self, label: &str, text: impl AsRef<str>) -> &mut Self {
        let style = if matches!(label, "error" | "held" | "unreadable") { ALARM } else { BOLD };
        self.add(style, label).add(PLAIN, ": ").line(text.as_ref().replace('\n', "\n  "))
    }

    /// Rows whose columns line up.
    pub fn table<const N: usize, Cell: AsRef<str>>(&mut self, rows: &[[(Style, Cell); N]]) -> &mut Self {
        let width_of = |text: &str| if text.is_ascii() { text.len() } else { text.chars().count() };
        let width = |column: usize| rows.iter().map(|row| width_of(row[column].1.as_ref())).max().unwrap_or(0);
        let widths: [usize; N] = std::array::from_fn(width);
        for row in rows {
            let last = row.iter().rposition(|(_, text)| !text.as_ref().is_empty()).unwrap_or(0);
            for ((style, text), width) in row[..last].iter().zip(widths) {
                let text = text.as_ref();
                self.add(*style, text).0.extend(std::iter::repeat_n(' ', width + 2 - width_of(text)));
            }
            self.add(row[last].0, row[last].1.as_ref()).0.push('\n');
        }
        self
    }

    /// With no colour.
    pub fn plain(&self) -> String {
        anstream::adapter::strip_str(&self.0).to_string()
    }

    pub fn print(&self) {
        let mut out = std::io::stdout().lock();
        // The stream would strip it piece by piece, and write once for each line.
        finish(match *IS_COLOURED && AutoStream::choice(&out) == ColorChoice::Never {
            true => out.write_all(self.plain().as_bytes()),
            false => out.write_all(self.0.as_bytes()),
        });
    }

    pub fn print_aside(&self) {
        let _ = anstream::stderr().lock().write_all(self.0.as_bytes());
    }
}

impl<T: AsRef<str>> From<T> for Text {
    fn from(line: T) -> Self {
        let mut text = Self::default();
        text.line(line);
        text
    }
}

/// A reader that has had enough, as `head` does, is no error. Any other failure to print is.
fn finish(written: std::io::Result<()>) {
    if let Err(error) = written.and_then(|()| std::io::stdout().flush())
        && error.kind() != ErrorKind::BrokenPipe
    {
        Text::default().labelled("error", format!("cannot write the output: {error}")).print_aside();
        std::process::exit(1);
    }
}

/// Whether anything still reads the output. With `pause`, it first waits a moment for more to print.
pub fn reader_stays(pause: bool) -> bool {
    let wait = Timespec { tv_sec: 0, tv_nsec: if pause { 200_000_000 } else { 0 } };
    // Asking for no event still reports a reader that has gone.
    poll(&mut [PollFd::new(&std::io::stdout(), PollFlags::empty())], Some(&wait)).unwrap_or(0) == 0
}

pub struct Output {
    /// The verb's name in the envelope, such as `card.new`.
    pub command: String,
    pub json: bool,
    /// What the envelope carries beside a refusal.
    data: OnceCell<serde_json::Value>,
    /// Where answers go in place of the terminal.
    kept: Option<RefCell<Text>>,
}

#[derive(Serialize)]
struct Envelope<'a, T> {
    ok: bool,
    command: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<&'a T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a Refusal>,
}

impl Output {
    pub fn new(command: String, json: bool) -> Self {
        Self { command, json, data: OnceCell::new(), kept: None }
    }

    pub fn capturing() -> Self {
        Self { kept: Some(RefCell::default()), ..Self::new(String::new(), false) }
    }

    pub fn captured(&self) -> String {
        self.kept.as_ref().map(|text| text.take().plain()).unwrap_or_default()
    }

    /// For a verb that reports and then may refuse. An envelope carries both at once.
    pub fn conclude<T: Serialize>(&self, data: &T, word: impl FnOnce(&mut Text), refusal: Option<Refusal>) -> Done {
        if refusal.is_none() || !self.json {
            self.answer(data, word)?;
        }
        refusal.map_or(Ok(()), |refusal| Err(self.with_data(data, refusal)))
    }

    /// Returns the refusal, which will be printed with this data.
    pub fn with_data(&self, data: &impl Serialize, refusal: Refusal) -> Refusal {
        let _ = self.data.set(serde_json::to_value(data).unwrap_or_default());
        refusal
    }

    /// Prints `data` in the envelope, or else what `word` makes of it.
    pub fn answer<T: Serialize>(&self, data: &T, word: impl FnOnce(&mut Text)) -> Done {
        if self.json {
            self.envelope(Some(data), None);
        } else if let Some(kept) = &self.kept {
            word(&mut kept.borrow_mut());
        } else {
            let mut text = Text::default();
            word(&mut text);
            text.print();
        }
        Ok(())
    }

    pub fn refuse(&self, refusal: &Refusal) {
        if self.json {
            return self.envelope(self.data.get(), Some(refusal));
        }
        Text::default().labelled("error", &refusal.message).labelled("fix", &refusal.fix).print_aside();
    }

    fn envelope<T: Serialize>(&self, data: Option<&T>, error: Option<&Refusal>) {
        let envelope = Envelope { ok: error.is_none(), command: &self.command, data, error };
        let line = serde_json::to_string(&envelope).map_err(std::io::Error::other);
        finish(line.and_then(|mut line| {
            // JSON has to escape only ASCII's controls.
            if !line.is_ascii() && line.contains(acts) {
                line = line.chars().map(|c| if acts(c) { format!("\\u{:04x}", c as u32) } else { c.into() }).collect();
            }
            std::io::stdout().lock().write_all((line + "\n").as_bytes())
        }));
    }
}
