//! A folder of a store, on disk or inside a zip archive.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::bytes::{self, Bytes};
use crate::cf::join;
use crate::common::archive::{Archive, Member};
use crate::common::members::{MARKS, is_node};
use crate::common::paths::{check_link, check_links, natural_order, visible_entries};
use crate::error::{Error, Result};
use crate::{Input, limits};

#[derive(Clone)]
pub(super) struct Folder {
    /// Inside an archive, it goes on from the archive's own path.
    pub path: PathBuf,
    /// The archive, and the folder's name in it.
    zipped: Option<(Arc<Archive>, String)>,
}

/// A file of a store.
pub(super) enum Entry {
    Plain(Arc<std::fs::File>),
    Zipped(Arc<Archive>, Member),
}

/// The outermost arrays and groups in an archive.
pub(super) fn roots(archive: &Archive) -> BTreeSet<&str> {
    let parts = archive.names("").map(|name| name.rsplit_once('/').unwrap_or(("", name)));
    let mut nodes: BTreeSet<&str> = parts.filter(|(_, file)| MARKS.contains(file)).map(|(node, _)| node).collect();
    let depth = |node: &str| node.split_terminator('/').count();
    let least = nodes.iter().map(|node| depth(node)).min();
    nodes.retain(|node| Some(depth(node)) == least);
    nodes
}

impl Folder {
    pub fn on_disk(path: PathBuf) -> Self {
        Self { path, zipped: None }
    }

    /// The one store in a zip archive.
    pub fn zipped(input: &Input) -> Result<Self> {
        let archive = Archive::open(input)?;
        let root = match Vec::from_iter(roots(&archive))[..] {
            [root] => root.to_owned(),
            ref all => {
                let cause = format!("the archive holds {} Zarr stores: {}", all.len(), all.join(", "));
                return Err(Error::invalid(cause, "Unzip it, and open one of them"));
            }
        };
        let path = if root.is_empty() { input.path.clone() } else { input.path.join(&root) };
        Ok(Self { path, zipped: Some((Arc::new(archive), root)) })
    }

    pub fn is_zipped(&self) -> bool {
        self.zipped.is_some()
    }

    /// What `--var` calls it. An archive that is one array has no name for it.
    pub fn name(&self) -> String {
        match &self.zipped {
            Some((_, name)) if name.is_empty() => String::new(),
            _ => self.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        }
    }

    /// The same for every link that leads here.
    pub fn identity(&self) -> Result<PathBuf> {
        Ok(if self.is_zipped() { self.path.clone() } else { self.path.canonicalize()? })
    }

    /// The group around it. An archive is always opened at its outermost node.
    pub fn group(&self) -> Option<Self> {
        let parent = self.path.parent().filter(|_| !self.is_zipped())?;
        Some(Self::on_disk(parent.to_owned())).filter(|parent| parent.mark().is_some())
    }

    /// The file that makes it an array or a group, even if that file cannot be read.
    pub fn mark(&self) -> Option<&'static str> {
        MARKS.into_iter().find(|mark| match &self.zipped {
            Some((archive, name)) => archive.names(&join(name, mark)).next() == Some(&join(name, mark)),
            None => self.path.join(mark).symlink_metadata().is_ok(),
        })
    }

    /// The arrays and groups directly in it.
    pub fn nodes(&self) -> Result<Vec<Self>> {
        let Some((archive, own)) = &self.zipped else {
            let entries = visible_entries(&self.path)?;
            let (nodes, others): (Vec<_>, Vec<_>) = entries.into_iter().partition(|path| is_node(path));
            check_links(&others, &nodes)?;
            // A folder that may not be looked into could hold coordinates.
            for folder in others.iter().filter(|path| path.is_dir()) {
                Self::on_disk(folder.clone()).entry(MARKS[0])?;
            }
            return Ok(nodes.into_iter().map(Self::on_disk).collect());
        };
        let prefix = join(own, "");
        let parts = archive.names(&prefix).filter_map(|name| name[prefix.len()..].split_once('/'));
        let names = parts.filter(|(node, file)| MARKS.contains(file) && !node.is_empty() && !node.starts_with('.'));
        let mut names: Vec<&str> = names.map(|(node, _)| node).collect();
        names.sort_by(|a, b| natural_order(a.as_bytes(), b.as_bytes()).then(a.cmp(b)));
        names.dedup();
        let node = |name| Self { path: self.path.join(name), zipped: Some((archive.clone(), join(own, name))) };
        Ok(names.into_iter().map(node).collect())
    }

    /// The file under a key such as `c/0/1`. `None` means that it was never written, and never that it is out of reach.
    pub fn entry(&self, key: &str) -> Result<Option<Entry>> {
        if let Some((archive, name)) = &self.zipped {
            return Ok(archive.member(&join(name, key))?.map(|member| Entry::Zipped(archive.clone(), member)));
        }
        let path = self.path.join(key);
        match bytes::open_file(&path) {
            Err(error) if matches!(error.cause(), Error::Io(error) if error.kind() == io::ErrorKind::NotFound) => {
                path.ancestors().take(Path::new(key).iter().count()).try_for_each(check_link).map(|()| None)
            }
            file => Ok(Some(Entry::Plain(file?))),
        }
    }

    /// The bytes below it, counted only until they make `promised` believable.
    pub fn stored_bytes(&self, promised: u64) -> Result<u64> {
        if let Some((archive, _)) = &self.zipped {
            return archive.length();
        }
        let (mut waiting, mut seen, mut stored) = (vec![self.path.clone()], HashSet::new(), 0);
        while let Some(path) = waiting.pop().filter(|_| limits::largest_volume(stored) < promised) {
            match path.read_dir() {
                // Links may lead in a circle.
                Ok(_) if !seen.insert(path.canonicalize().ok()) => {}
                Ok(entries) => waiting.extend(entries.flatten().map(|entry| entry.path())),
                Err(_) => stored += path.metadata().map_or(0, |found| found.len()),
            }
        }
        Ok(stored)
    }
}

impl Entry {
    pub fn length(&self) -> Result<u64> {
        match self {
            Self::Plain(file) => file.length(),
            Self::Zipped(_, member) => Ok(member.length),
        }
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        let mut content = Vec::new();
        let bytes = self.length()?;
        content.try_reserve_exact(bytes as usize).map_err(|_| Error::OutOfMemory { bytes })?;
        match self {
            Self::Plain(file) => (&**file).read_to_end(&mut content)?,
            Self::Zipped(_, member) => member.stream().read_to_end(&mut content)?,
        };
        Ok(content)
    }

    /// For a file that is read in parts.
    pub fn bytes(&self) -> Result<Arc<dyn Bytes>> {
        match self {
            Self::Plain(file) => Ok(file.clone()),
            Self::Zipped(archive, member) => archive.bytes(member),
        }
    }
}
