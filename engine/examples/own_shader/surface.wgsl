// What one light gives the eye: Lambert's diffuse, and GGX with Smith's shadowing and Schlick's Fresnel term.
fn reflected(light: Light, normal: vec3f, to_eye: vec3f, diffuse: vec3f, mirror: vec3f, width: f32) -> vec3f {
    let halfway = normalize(light.direction + to_eye);
    let cosines = saturate(normal * mat3x3(light.direction, to_eye, halfway));
    let facets = pow(width / mix(1.0, width * width, cosines.z * cosines.z), 2.0);
    let unshadowed = 0.5 / max(mix(2.0 * cosines.x * cosines.y, cosines.x + cosines.y, width), 1e-4);
    let fresnel = mix(mirror, vec3(1.0), pow(1.0 - saturate(dot(to_eye, halfway)), 5.0));
    return light.color * cosines.x * mix(diffuse, vec3(facets * unshadowed), fresnel);
}

fn surface(in: Surface) -> vec4f {
    let normal = mapped_normal(in);
    let finish = metallic_roughness(in);
    let diffuse = in.color.rgb * (1.0 - finish.x);
    let mirror = mix(vec3(0.04), in.color.rgb, finish.x);
    let width = max(finish.y * finish.y, 0.01);
    var sum = diffuse * ambient_light(in, normal) + mirror * ambient_light(in, reflect(-in.to_eye, normal));
    sum = sum * ambient_occlusion(in) + reflected(sunlight(in), normal, in.to_eye, diffuse, mirror, width);
    for (var index = 0u; index < light_count(in); index++) {
        sum += reflected(light(in, index), normal, in.to_eye, diffuse, mirror, width);
    }
    return vec4(sum, in.color.a);
}
