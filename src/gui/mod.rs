//! The window.

pub(crate) fn run(_: crate::Launch) -> anyhow::Result<()> {
    anyhow::bail!("the window is not written yet")
}
