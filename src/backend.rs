//! Chooses the GPU or the CPU, and says why.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::cuda::{self, DeviceInfo};
use crate::grid::{Hit, Lattice, Rays, Stencil, TransferTexture};
use crate::texture::{Descriptor, Limits, Request, Setup, TextureKind, Upload};
use crate::volume::{Buffer, Header, PerAxis, Volume};
use crate::{Error, Result, cpu};

/// What must be said wherever the CPU model's exactness is claimed.
pub(crate) const MEASURED_ON: &str = "The model is measured on Hopper (H100, H200) only";

/// Which back end to use. Parse it from `auto`, `cpu`, `cuda`, `cuda:1` or `cuda:0,cuda:1`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BackendChoice {
    /// The first CUDA card if there is one, else the CPU.
    #[default]
    Auto,
    /// The texture unit in software.
    Cpu,
    /// These cards. An export is shared among them, and everything else uses the first.
    Cuda(Vec<usize>),
}

impl FromStr for BackendChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let card = |name: &str| match name.trim().strip_prefix("cuda")? {
            "" => Some(0),
            number => number.strip_prefix(':')?.parse().ok(),
        };
        match text.trim().to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            cards => cards.split(',').map(card).collect::<Option<_>>().map(Self::Cuda).ok_or_else(|| {
                Error::invalid(format!("{text:?} is not a back end"), "Use auto, cpu, cuda, cuda:N or cuda:N,cuda:M")
            }),
        }
    }
}

/// What answers: CUDA cards, or the CPU's model of their texture unit. It displays as a line that says which, and why.
#[derive(Clone, Debug)]
pub struct Backend {
    /// Never empty.
    engines: Vec<Engine>,
    why_no_gpu: Option<String>,
}

impl Backend {
    /// The CPU.
    pub fn cpu() -> Self {
        Self::of(vec![Engine::Cpu])
    }

    fn of(engines: Vec<Engine>) -> Self {
        crate::formats::memory::guard_buffers();
        Self { engines, why_no_gpu: None }
    }

    /// The CPU, standing in for a card that is absent or has failed.
    pub(crate) fn cpu_because(error: &Error) -> Self {
        let reason = if let Error::Cuda { cause, .. } = error { cause.clone() } else { error.to_string() };
        Self { why_no_gpu: Some(reason), ..Self::cpu() }
    }

    /// The CPU, for a job that is not worth a card's start and the copies.
    pub(crate) fn cpu_as_quicker() -> Self {
        Self::cpu_as("a card would not finish this job sooner")
    }

    pub(crate) fn cpu_as(reason: &str) -> Self {
        Self { why_no_gpu: Some(reason.into()), ..Self::cpu() }
    }

    /// Starts a back end. Only asking for a card that is not there is an error.
    pub fn new(choice: &BackendChoice) -> Result<Self> {
        match choice {
            BackendChoice::Cpu => Ok(Self::cpu()),
            BackendChoice::Auto => {
                Ok(Self::new(&BackendChoice::Cuda(vec![0])).unwrap_or_else(|error| Self::cpu_because(&error)))
            }
            BackendChoice::Cuda(cards) if cards.is_empty() => Err(Error::invalid("no card is named", "Use cuda:0")),
            BackendChoice::Cuda(cards) => {
                let engines = cards.iter().map(|&card| cuda::Device::open(card).map(Engine::Cuda));
                engines.collect::<Result<_>>().map(Self::of)
            }
        }
    }

    /// Every CUDA card, or the reason that there is none.
    pub fn devices() -> Result<Vec<DeviceInfo>> {
        (0..cuda::device_count()?).map(|card| Ok(cuda::Device::open(card)?.info.clone())).collect()
    }

    /// "cpu" or "cuda".
    pub fn name(&self) -> &'static str {
        if self.device().is_some() { "cuda" } else { "cpu" }
    }

    /// The first card, unless this is the CPU.
    pub fn device(&self) -> Option<&DeviceInfo> {
        self.engines[0].device().map(|device| &device.info)
    }

    /// The largest textures: the card's own, or on the CPU those of the cards that it models.
    pub fn limits(&self) -> Limits {
        self.engines[0].limits()
    }

    pub(crate) fn engines(&self) -> &[Engine] {
        &self.engines
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let cards = self.engines.iter().filter_map(Engine::device);
        let cards: Vec<_> = cards.map(|card| format!("cuda:{} ({})", card.info.ordinal, card.info.name)).collect();
        if !cards.is_empty() {
            return f.write_str(&cards.join(", "));
        }
        write!(f, "cpu ({}, model of the Hopper texture unit)", cpu::instruction_set())?;
        self.why_no_gpu.as_ref().map_or(Ok(()), |reason| write!(f, ", as {reason}"))
    }
}

/// One place where samples are computed.
#[derive(Clone, Debug)]
pub(crate) enum Engine {
    Cpu,
    Cuda(Arc<cuda::Device>),
}

impl Engine {
    pub fn device(&self) -> Option<&Arc<cuda::Device>> {
        match self {
            Self::Cpu => None,
            Self::Cuda(device) => Some(device),
        }
    }

    pub fn limits(&self) -> Limits {
        self.device().map_or(Limits::HOPPER, |device| device.info.limits)
    }

    /// Its own free memory, if it does not use the host's.
    pub fn free_memory(&self) -> Result<Option<usize>> {
        self.device().map(|device| device.free_memory()).transpose()
    }

    pub fn load_texels(&self, texels: &Volume) -> Result<LoadedTexels> {
        self.limits().check(texels.header().size)?;
        Ok(match self {
            Self::Cpu => LoadedTexels::Cpu(vec![texels.clone()]),
            Self::Cuda(device) => LoadedTexels::Cuda(Box::new(cuda::Resource::upload(device, texels)?)),
        })
    }

    /// The descriptor has checked the other kinds.
    pub fn check_size(&self, descriptor: &Descriptor) -> Result<()> {
        if descriptor.kind == TextureKind::ThreeD { self.limits().check(descriptor.size) } else { Ok(()) }
    }

    pub fn load(&self, descriptor: &Descriptor, upload: &Upload) -> Result<LoadedTexels> {
        Ok(match self {
            Self::Cpu => LoadedTexels::Cpu(upload.texels.clone()),
            Self::Cuda(device) => {
                LoadedTexels::Cuda(Box::new(cuda::Resource::new(device, descriptor, &upload.stored)?))
            }
        })
    }

    /// Takes a volume as a brick for the precise filters. The CPU shares its values.
    pub fn load_volume(&self, volume: &Volume) -> Result<LoadedBrick> {
        Ok(match self {
            Self::Cpu => LoadedBrick::Cpu(volume.clone()),
            Self::Cuda(device) => LoadedBrick::Cuda(Box::new(cuda::Brick::upload(
                device,
                volume.header(),
                volume.bytes(),
                PerAxis::splat(false),
            )?)),
        })
    }

    /// Takes a brick for the precise filters, and turns it into spline coefficients along the `prefilter` axes.
    pub fn load_brick(&self, header: Header, mut values: Buffer, prefilter: PerAxis<bool>) -> Result<LoadedBrick> {
        Ok(match self {
            Self::Cpu => {
                if prefilter.to_array().contains(&true) {
                    cpu::precise::prefilter(&header, prefilter, &mut values);
                }
                LoadedBrick::Cpu(Volume::from_buffer(header, values)?)
            }
            Self::Cuda(device) => {
                LoadedBrick::Cuda(Box::new(cuda::Brick::upload(device, &header, &values, prefilter)?))
            }
        })
    }
}

pub(crate) enum LoadedTexels {
    /// Each level.
    Cpu(Vec<Volume>),
    Cuda(Box<cuda::Resource>),
}

impl LoadedTexels {
    /// Writes the bits that `tex3D` returns at each point, `setup.channels` to a sample.
    pub fn fetch(&self, setup: &Setup, lattice: &Lattice, out: &mut [u32]) -> Result<()> {
        match self {
            _ if out.is_empty() => {}
            Self::Cpu(texels) => cpu::fetch(&texels[0], setup, lattice, out),
            Self::Cuda(array) => array.fetch(setup, lattice, out)?,
        }
        Ok(())
    }

    /// The same for any kind: the fetch `like`, moved to each point. A sample has [`Descriptor::result_channels`].
    pub fn fetch_like(
        &self,
        descriptor: &Descriptor,
        like: &Request,
        lattice: &Lattice,
        out: &mut [u32],
    ) -> Result<()> {
        self.check(descriptor, like)?;
        match self {
            _ if out.is_empty() => {}
            Self::Cpu(texels) => cpu::fetch_like(&cpu::Model::new(descriptor, &texels[..]), like, lattice, out),
            Self::Cuda(resource) => resource.fetch_like(descriptor, like, lattice, out)?,
        }
        Ok(())
    }

    /// Writes all four components of each fetch.
    pub fn fetch_each(&self, descriptor: &Descriptor, requests: &[Request], out: &mut [[u32; 4]]) -> Result<()> {
        requests.iter().try_for_each(|request| self.check(descriptor, request))?;
        match self {
            Self::Cpu(texels) => cpu::fetch_each(&cpu::Model::new(descriptor, &texels[..]), requests, out),
            Self::Cuda(resource) => resource.fetch_each(descriptor, requests, out)?,
        }
        Ok(())
    }

    fn check(&self, descriptor: &Descriptor, request: &Request) -> Result<()> {
        descriptor.check_request(request)?;
        if let Self::Cpu(_) = self { cpu::check_modelled(descriptor, request.lookup) } else { Ok(()) }
    }

    /// Writes what the ray of each pixel finds.
    pub fn march(&self, setup: &Setup, rays: &Rays, transfer: Option<&TransferTexture>, out: &mut [Hit]) -> Result<()> {
        match self {
            Self::Cpu(texels) => cpu::march(&texels[0], setup, rays, transfer, out),
            Self::Cuda(array) => array.march(setup, rays, transfer, out)?,
        }
        Ok(())
    }
}

pub(crate) enum LoadedBrick {
    Cpu(Volume),
    Cuda(Box<cuda::Brick>),
}

impl LoadedBrick {
    /// Fills `out` with samples of the brick's own type.
    pub fn sample(&self, stencil: &Stencil, out: &mut [u8]) -> Result<()> {
        match self {
            Self::Cpu(brick) => cpu::precise::sample(brick, stencil, out),
            Self::Cuda(brick) => brick.sample(stencil, out)?,
        }
        Ok(())
    }
}
