# Runs each call in `cases.exs` on `values.TYPE`, and writes its results to `N.FIELD`.
{cases, _} = Code.eval_file("cases.exs")

unalign = fn
  binary when is_binary(binary) -> binary_part(<<0>> <> binary, 1, byte_size(binary))
  other -> other
end

for {{format, options, has_codes?}, index} <- Enum.with_index(cases) do
  values = File.read!("values.#{options[:input_type] || :f32}")
  rounded = QnxKernels.quantize(values, format, options)
  ^rounded = QnxKernels.quantize(unalign.(values), format, [threads: 2] ++ options)
  File.write!("#{index}.values", rounded)

  if has_codes? do
    {to_decode, to_encode} = Keyword.split(options, [:output_type])
    packed = QnxKernels.encode(unalign.(values), format, to_encode)
    decoded = QnxKernels.decode(:maps.map(fn _, field -> unalign.(field) end, packed), to_decode)
    File.write!("#{index}.decoded", decoded)

    for {field, binary} <- Map.from_struct(packed), is_binary(binary) do
      File.write!("#{index}.#{field}", binary)
    end
  end
end

few = binary_part(File.read!("values.f32"), 0, 400)
File.write!("few.values", QnxKernels.quantize(few, :fp8_e4m3))

brain =
  QnxKernels.quantize(File.read!("values.bf16"), :mxfp4,
    input_type: {:bf, 16},
    output_type: {:bf, 16}
  )

File.write!("brain.values", brain)
