# After `qpkg install qnx-kernels` in a Mix project: mix run quantize.exs

# What `Nx.to_binary(Nx.tensor([1.3, 500], type: :f32))` gives.
values = <<1.3::float-native-32, 500::float-native-32>>

rounded = QnxKernels.quantize(values, :fp8_e5m2)
IO.inspect(for <<value::float-native-32 <- rounded>>, do: value)

# In MXFP4, each 32 values of a row share a scale. These two take one byte, and their scale another.
weights = <<100::float-native-32, 500::float-native-32>>
packed = QnxKernels.encode(weights, :mxfp4, shape: {1, 2})
IO.inspect({packed.codes, packed.scales}, base: :hex)
IO.inspect(for <<value::float-native-32 <- QnxKernels.decode(packed)>>, do: value)
