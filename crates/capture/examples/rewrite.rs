//! Prints a PTX file as a watched program would load it, so that `ptxas` can check it.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a PTX file")?;
    let source = std::fs::read_to_string(path)?;
    let mut rewritten = texelscope_capture::ptx::rewrite(&[&source], true)?;
    let unrecorded: usize = rewritten.kernels.iter().map(|kernel| kernel.unrecorded).sum();
    eprintln!("{} sites, {unrecorded} not understood", rewritten.sites.len());
    print!("{}", rewritten.texts.remove(0).unwrap_or(source));
    Ok(())
}
