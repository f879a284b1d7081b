//! The recordings through the library.

use texelscope::{
    Api, Backend, DescriptorOptions, Error, Header, PerAxis, Request, Size, Texture, TextureData, Volume,
};

use crate::recorded::{self, Array, Recording};

fn texture(backend: &Backend, recording: &Recording) -> Texture {
    let volume = |level: &Array| {
        let mut header = Header::new(Size::new(level.shape[2], level.shape[1], level.shape[0]), level.dtype);
        header.channels = level.shape[3];
        Volume::from_bytes(header, &level.bytes).unwrap()
    };
    let blocks: Vec<_> = recording.levels.iter().map(|level| &level.bytes).collect();
    let data = match recording.packing() {
        Some(packing) => TextureData::packed(packing, recording.kind(), recording.size(), &blocks),
        None => TextureData::from_levels(recording.levels.iter().map(volume).collect()),
    };
    let mut options = DescriptorOptions::default();
    options.texture.normalized = recording.flag("normalized");
    options.texture.address = PerAxis::from(recording.address().map(|mode| mode.parse().unwrap()));
    options.texture.filter = recording.filter("linear").parse().unwrap();
    options.texture.read = recording.read_mode().parse().ok();
    options.texture.format = recording.packing().is_none().then_some(recording.levels[0].dtype);
    options.texture.border = recording.border();
    (options.kind, options.storage) = (Some(recording.kind()), recording.storage().parse().ok());
    (options.mip_filter, options.lod_bias) =
        (recording.filter("mip_linear").parse().ok(), recording.number("bias") as f32);
    options.lod_range = Some(["min_level", "max_level"].map(|name| recording.number(name) as f32));
    (options.srgb, options.seamless) = (Some(recording.flag("srgb")), recording.flag("seamless"));
    (options.gather_flag, options.anisotropy) = (recording.flag("gather_flag"), recording.number("anisotropy") as u32);
    options.api = Api::Driver;
    Texture::create(backend, &data.unwrap(), &options).unwrap_or_else(|error| panic!("{error} in {}", recording.entry))
}

fn requests(recording: &Recording) -> Vec<Request> {
    let mut requests = vec![Request::default(); recording.results.len()];
    let mut dx = Vec::new();
    for (name, array) in &recording.arguments {
        let vectors: Vec<[f32; 3]> =
            array.rows::<f32>().iter().map(|row| [0, 1, 2].map(|i| row.get(i).copied().unwrap_or(0.0))).collect();
        for (i, (request, whole)) in requests.iter_mut().zip(array.rows::<i32>()).enumerate() {
            *request = match *name {
                "points" => Request::at(vectors[i]),
                "index" => Request::index(whole[0]),
                "layer" => request.layer(whole[0]),
                "lod" => request.lod(vectors[i][0]),
                "dy" => request.grad(dx[i], vectors[i]),
                _ => *request,
            };
        }
        dx = vectors;
    }
    let (is_gather, component) = (recording.call() == "tex2Dgather", recording.number("component") as usize);
    requests.into_iter().map(|request| if is_gather { request.gather(component) } else { request }).collect()
}

fn check(backend: &Backend, recording: &Recording) {
    let (texture, requests) = (texture(backend, recording), requests(recording));
    assert_eq!(texture.descriptor().call(requests[0].lookup), recording.call());
    let fetched = texture.fetch_each(&requests).unwrap();
    for ((request, fetched), recorded) in requests.iter().zip(fetched).zip(&recording.results) {
        assert_eq!(fetched[..], recorded[..], "{request:?} in {}", recording.entry);
    }
    // A probe takes the bulk path.
    for (request, recorded) in requests.iter().zip(&recording.results).step_by(8) {
        let bits = texture.probe_request(request).unwrap().bits;
        assert_eq!(bits, recorded[..bits.len()], "{request:?} in {}", recording.entry);
    }
}

#[test]
fn the_cpu_gives_every_recorded_result_or_says_that_it_cannot() {
    for recording in recorded::all() {
        if recording.is_exact() {
            check(&Backend::cpu(), &recording);
        } else {
            let error = texture(&Backend::cpu(), &recording).fetch_each(&requests(&recording)).unwrap_err();
            assert!(matches!(error, Error::Unsupported { .. }) && error.to_string().contains("anisotropy"), "{error}");
        }
    }
}

#[test]
#[ignore = "needs a Hopper GPU"]
fn the_gpu_gives_every_recorded_result() {
    let backend = Backend::new(&"cuda".parse().unwrap()).unwrap();
    // The descriptor has no flag to turn the trilinear optimization off, which matters only under anisotropy.
    let can_be_described = |recording: &Recording| recording.is_exact() || !recording.flag("exact_trilinear");
    recorded::all().into_iter().filter(can_be_described).for_each(|recording| check(&backend, &recording));
}
