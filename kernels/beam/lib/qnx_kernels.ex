defmodule QnxKernels do
  @moduledoc """
  Rounds values to narrow number formats, by IEEE 754's rules, and packs them as codes and scales.

  It works on the binaries of `Nx.to_binary/1`, and does not depend on Nx:

      tensor
      |> Nx.to_binary()
      |> QnxKernels.quantize(:mxfp4, input_type: Nx.type(tensor), shape: Nx.shape(tensor))
      |> Nx.from_binary(:f32)
      |> Nx.reshape(tensor)

  A large binary is worked on by a dirty scheduler. Wrong arguments raise `ArgumentError`.
  """

  alias QnxKernels.{Format, Job, Nif, Packed}

  @type float_name ::
          :fp8_e4m3
          | :fp8_e5m2
          | :fp8_e4m3fnuz
          | :fp8_e5m2fnuz
          | :fp6_e2m3
          | :fp6_e3m2
          | :fp4_e2m1
          | :float16
          | :bfloat16
  @type mx_name :: :mxfp4 | :mxfp6_e2m3 | :mxfp6_e3m2 | :mxfp8_e4m3 | :mxfp8_e5m2 | :mxint8
  @type integer_name :: :int2 | :int3 | :int4 | :int5 | :int6 | :int7 | :int8
  @type name :: float_name | mx_name | integer_name | :nvfp4 | :nf4

  @typedoc """
  | Format | Fields |
  |---|---|
  | `{:float, fields}` | `:exponent_bits`, `:mantissa_bits`, `specials: :ieee`, `saturate: false` |
  | `{:fixed, fields}` | `:word_bits`, `:fraction_bits`, `symmetric: false` |
  | `{:block, fields}` | `:word_bits`, `axis: nil` |
  | `{:posit, fields}` | `:word_bits`, `exponent_bits: 2` |
  | `{:table, fields}` | `:magnitudes` |
  | `{:mx, fields}` | `:element`, `scale: :floor`, `block_size: 32` |
  | `{:nv, fields}` | `element: :fp4_e2m1`, `block_size: 16`, `tensor_scale: nil` |
  | `{:codebook, fields}` | `:values`, `block_size: 64` |
  | `{:grouped, fields}` | `:element`, `group_size: 32`, `zero_point: false` |

  `:specials` may also be `:nan`, `:none` or `:fnuz`, and `:scale` `:even`, `:rceil` or `:ceil`.

  The last four are the scaled formats, whose groups run along the last axis. An `:element` is a
  float of at most 8 bits or, except for `:nv`, an integer's name or count of bits. The last two
  also take `:row` or `:tensor` as a size.

  A name takes the fields that it leaves open, as in `{:fp8_e4m3, saturate: true}`,
  `{:mxfp4, scale: :rceil}` and `{:int4, group_size: 128, zero_point: true}`.
  """
  @type format ::
          name
          | {name | :float | :fixed | :block | :posit | :table | :mx | :nv | :codebook | :grouped,
             keyword}

  @typedoc "Of native-endian values. `Nx.type/1` gives the tuples."
  @type type :: :f32 | :bf16 | :f16 | {:f, 32} | {:bf, 16} | {:f, 16}

  @type option ::
          {:rounding, :nearest | :stochastic}
          | {:seed, non_neg_integer}
          | {:shape, tuple}
          | {:input_type, type}
          | {:output_type, type}
          | {:threads, pos_integer}

  @input_options [:rounding, :seed, :shape, :input_type, :threads]
  @float32 {:float, exponent_bits: 8, mantissa_bits: 23}

  @doc """
  A new binary, in which each value is one of `format`.

  ## Options

    * `:rounding` - `:nearest`, the default, or `:stochastic`
    * `:seed` - of stochastic rounding, below `2 ** 64`. By default it is drawn from `:rand`
    * `:shape` - as `Nx.shape/1` gives it. Without it the values are one row, so a scaled format's
      groups cross your tensor's rows. Blocks along an `:axis`, and groups of a `:row`, need it
    * `:input_type` - `:f32`, the default, `:bf16` or `:f16`
    * `:output_type` - likewise. Each result is worked out as a float32, and then rounded to it
    * `:threads` - the most to use; 1 by default. The result does not depend on it
  """
  @spec quantize(binary, format, [option]) :: binary
  def quantize(values, format, options \\ []) do
    options = Keyword.validate!(options, [:output_type | @input_options])
    format = Format.parse!(format)
    job = Job.of_values!(values, format, options)

    if Format.block?(format),
      do: quantize_as_float32(values, format, job),
      else: run!(:quantize, format, job, [values])
  end

  @doc """
  The codes and scales of `values`, in a scaled format or a float of at most 8 bits.

  It takes the options of `quantize/3`, except `:output_type`.
  """
  @spec encode(binary, format, [option]) :: Packed.t()
  def encode(values, format, options \\ []) do
    parsed = Format.parse_packed!(format)
    job = Job.of_values!(values, parsed, Keyword.validate!(options, @input_options))
    sizes = packed_sizes!(parsed, job)

    {fields, <<>>} =
      Enum.map_reduce(sizes, run!(:encode, parsed, job, [values]), fn {field, size}, bytes ->
        {part, rest} = :erlang.split_binary(bytes, size)
        {{field, if(Format.has?(parsed, field), do: part)}, rest}
      end)

    struct!(Packed, [format: format, shape: job.shape] ++ fields)
  end

  @doc """
  The values that `packed` stands for, which are those that `quantize/3` gives.

  It takes the options `:output_type` and `:threads`.
  """
  @spec decode(Packed.t(), [option]) :: binary
  def decode(packed, options \\ [])

  def decode(%Packed{} = packed, options) do
    format = Format.parse_packed!(packed.format)

    job =
      Job.of_shape!(packed.shape, format, Keyword.validate!(options, [:output_type, :threads]))

    binaries =
      for {field, size} <- packed_sizes!(format, job), do: field!(packed, format, field, size)

    run!(:decode, format, job, binaries)
  end

  def decode(other, _options),
    do: invalid!("expected a QnxKernels.Packed, got: #{describe(other)}")

  defp field!(packed, format, field, size) do
    case {Format.has?(format, field), Map.fetch!(packed, field)} do
      {false, nil} ->
        <<>>

      {true, binary} when is_binary(binary) and byte_size(binary) == size ->
        binary

      {has?, other} ->
        invalid!(
          "#{inspect(field)} must be #{if has?, do: "#{size} bytes", else: "nil"} for " <>
            "#{inspect(packed.format)} and the shape #{inspect(packed.shape)}, got: #{describe(other)}"
        )
    end
  end

  defp describe(binary) when is_binary(binary), do: "#{byte_size(binary)} bytes"
  defp describe(other), do: inspect(other)

  # The library has block floating point for float32 alone.
  defp quantize_as_float32(values, format, job) do
    wide = %{job | input_type: :f32, output_type: :f32}
    values = cast(values, %{wide | input_type: job.input_type})
    cast(run!(:quantize, format, wide, [values]), %{wide | output_type: job.output_type})
  end

  defp cast(values, %{input_type: type, output_type: type}), do: values

  defp cast(values, job),
    do: run!(:quantize, Format.parse!(@float32), %{job | flags: 0}, [values])

  defp packed_sizes!(format, job), do: accepted!(Nif.packed_sizes(format, job), format)

  defp run!(function, format, job, binaries),
    do: accepted!(Nif.run(function, format, job, binaries), format)

  # All else has been checked, so the library can refuse only the format.
  defp accepted!(status, format) when is_integer(status), do: invalid!(format.limits)
  defp accepted!(result, _format), do: result

  defp invalid!(message), do: raise(ArgumentError, message)
end
