//! Options as the words of a command line. Copied commands, workspaces and recent files all keep them in this form.

use std::fmt::Display;

use clap::Parser;

use super::{Input, KindArguments, TextureArguments};
use crate::texture::spelling::{commas, letters, one_or_all};
use crate::{BackendChoice, DescriptorOptions, Error, OpenOptions, Result, TextureOptions};

#[derive(Clone, Debug, Default)]
pub(crate) struct Words(pub Vec<String>);

impl Words {
    pub fn flag(&mut self, name: &str, is_set: bool) -> &mut Self {
        self.0.extend(is_set.then(|| format!("--{name}")));
        self
    }

    pub fn value(&mut self, name: &str, value: impl Display) -> &mut Self {
        match value.to_string() {
            // On its own, it would be taken for an option.
            text if text.starts_with('-') => self.0.push(format!("--{name}={text}")),
            text => self.0.extend([format!("--{name}"), text]),
        }
        self
    }

    pub fn optional(&mut self, name: &str, value: Option<impl Display>) -> &mut Self {
        match value {
            Some(value) => self.value(name, value),
            None => self,
        }
    }

    pub fn input(&mut self, options: &OpenOptions, frame: Option<usize>) -> &mut Self {
        let OpenOptions {
            variable,
            axes,
            raw,
            endian,
            skip,
            select,
            permute,
            copy,
            spacing,
            coordinates,
            coordinate_files: _,
        } = options;
        self.optional("var", variable.as_ref())
            .optional("frame", frame)
            .optional("select", select.as_deref().map(commas))
            .optional("axes", axes.as_ref())
            .optional("raw", *raw)
            .optional("endian", *endian)
            .optional("skip", *skip)
            .optional("permute", permute.map(letters))
            .optional("extent", copy.extent.map(|extent| commas(&extent.to_array())))
            .optional("pitch", copy.pitch)
            .optional("slice-height", copy.slice_height)
            .optional("reinterpret", copy.reinterpret.map(|(dtype, channels)| format!("{dtype}x{channels}")))
            .flag("allow-overrun", copy.allow_overrun)
            .optional("declared", Some(copy.declared).filter(|&order| order != Default::default()))
            .optional("source-spacing", spacing.map(|spacing| one_or_all(&spacing.to_array())));
        coordinates
            .iter()
            .fold(self, |words, (name, values)| words.value("source-axis", format!("{name}={}", commas(values))))
    }

    /// Names what differs from `base`, the options that hold where none are given.
    pub fn texture(&mut self, options: &TextureOptions, base: &TextureOptions) -> &mut Self {
        let TextureOptions { format, channels, normalized, address, filter, read, border, non_exhaustive: () } =
            *options;
        self.optional("format", format)
            .optional("channels", channels)
            .flag("normalized", normalized)
            .flag("no-normalized", base.normalized && !normalized)
            .optional("address", (address != base.address).then(|| one_or_all(&address.to_array())))
            .optional("filter", (filter != base.filter).then_some(filter))
            .optional("read", read)
            .optional(
                "border",
                (border.map(f64::to_bits) != base.border.map(f64::to_bits)).then(|| one_or_all(&border)),
            )
    }

    /// Names what is not left to the defaults, apart from the texture options and the pitch, which is an input option.
    pub fn kind(&mut self, options: &DescriptorOptions) -> &mut Self {
        self.optional("kind", options.kind)
            .optional("storage", options.storage)
            .optional("mip-filter", options.mip_filter)
            .optional("lod-bias", Some(options.lod_bias).filter(|&bias| bias != 0.0))
            .optional("lod-range", options.lod_range.map(|range| commas(&range)))
            .flag("srgb", options.srgb == Some(true))
            .flag("no-srgb", options.srgb == Some(false))
            .flag("seamless", options.seamless)
            .flag("gather-flag", options.gather_flag)
            .optional("anisotropy", Some(options.anisotropy).filter(|&most| most != 0))
            .optional("api", Some(options.api).filter(|&api| api != Default::default()))
    }

    pub fn backend(&mut self, choice: &BackendChoice) -> &mut Self {
        match choice {
            BackendChoice::Auto => self,
            BackendChoice::Cpu => self.value("backend", "cpu"),
            BackendChoice::Cuda(cards) => {
                self.value("backend", commas(&cards.iter().map(|card| format!("cuda:{card}")).collect::<Vec<_>>()))
            }
        }
    }

    /// Reads input and texture options back.
    pub fn parse(&self) -> Result<(Input, TextureArguments, KindArguments)> {
        #[derive(Parser)]
        #[command(no_binary_name = true, disable_help_flag = true, args_override_self = true)]
        struct Options {
            #[command(flatten)]
            input: Input,
            #[command(flatten)]
            texture: TextureArguments,
            #[command(flatten)]
            kind: KindArguments,
        }
        let Options { input, texture, kind } = Options::try_parse_from(&self.0).map_err(|error| {
            let text = error.to_string();
            let cause = text.lines().next().unwrap_or_default().trim_start_matches("error: ");
            Error::invalid(format!("its options cannot be read: {cause}"), "Correct them, or use a later Texelscope")
        })?;
        Ok((input, texture, kind))
    }

    /// For a POSIX shell.
    pub fn command_line(&self) -> Result<String> {
        let quote = |word: &String| {
            let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "+-./:,=@_".contains(letter);
            if !word.is_empty() && !word.starts_with('=') && word.chars().all(is_plain) {
                return Ok(word.clone());
            }
            // No quoting keeps a terminal from acting on these when they are pasted.
            let quoted = shlex::try_quote(word).ok().filter(|_| !word.contains(char::is_control));
            quoted.map(String::from).ok_or_else(|| {
                Error::invalid(format!("{word:?} has control characters, which a command cannot hold"), "Rename it")
            })
        };
        Ok(self.0.iter().map(quote).collect::<Result<Vec<_>>>()?.join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_option_reads_back_as_it_was() {
        let line = "--var=-v --frame 3 --select 2,0 --axes tzcyx --raw 5,4,2:f32x4 --endian big --skip 8 --permute yzx \
            --extent 4,4,2 --pitch 80 --slice-height 5 --reinterpret u8x4 --allow-overrun --declared xyz \
            --source-spacing 0.1,1,2 --source-axis lat=-1.5,0.25 --format f16 --channels 2 --normalized \
            --address wrap,clamp,border --filter point --read element --border=-0,NaN,inf,0.1 --kind cube \
            --storage mipmapped --mip-filter linear --lod-bias=-0.5 --lod-range 1,NaN --no-srgb --seamless --gather-flag \
            --anisotropy 4 --api driver --backend cuda:1,cuda:0";
        let (input, texture, kind) = Words(line.split(' ').map(String::from).collect()).parse().unwrap();
        let mut words = Words::default();
        words.input(&input.options(), input.frame).texture(&texture.over(None), &Default::default());
        words.kind(&kind.options(Default::default()));
        assert_eq!(words.backend(&texture.backend.choice).command_line().unwrap(), line);
    }

    #[test]
    fn names_stay_one_word_each() {
        let names =
            ["a b", "$(rm x)", "`x`;y", "it's \"so\"", "", "~", "*.npy", "{a,b}", "é!", "=ls"].map(String::from);
        assert_eq!(shlex::split(&Words(names.to_vec()).command_line().unwrap()).unwrap(), names);
        for name in ["a\nb", "\u{1b}[201~", "\u{3}"] {
            assert!(Words(vec![name.into()]).command_line().is_err());
        }
    }
}
