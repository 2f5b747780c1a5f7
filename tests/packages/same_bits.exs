# Rounds `values.f32` to each format in `cases.exs`, into `N.f32`.
values = File.read!("values.f32")
{cases, _} = Code.eval_file("cases.exs")
<<_, unaligned::binary>> = <<0>> <> values

for {{format, options}, index} <- Enum.with_index(cases) do
  rounded = QnxKernels.quantize(values, format, options)
  ^rounded = QnxKernels.quantize(unaligned, format, [threads: 2] ++ options)
  File.write!("#{index}.f32", rounded)
end

few = binary_part(values, 0, 400)
File.write!("few.f32", QnxKernels.quantize(few, :fp8_e4m3))
