cuda_library(
    name="ops",
    instantiate={"scale_f32": "scale<float>", "scale_f64": "scale<double>"},
)
