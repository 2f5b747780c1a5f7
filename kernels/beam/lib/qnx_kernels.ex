defmodule QnxKernels do
  @moduledoc """
  Rounds float32 values to narrow number formats, by IEEE 754's rules.

  It works on the binaries of `Nx.to_binary/1`, and does not depend on Nx:

      tensor
      |> Nx.as_type(:f32)
      |> Nx.to_binary()
      |> QnxKernels.quantize(:fp8_e5m2)
      |> Nx.from_binary(:f32)
      |> Nx.reshape(tensor)
  """

  alias QnxKernels.{Format, Nif}

  @type name :: :fp8_e4m3 | :fp8_e5m2 | :fp6_e2m3 | :fp6_e3m2 | :fp4_e2m1 | :float16 | :bfloat16

  @typedoc """
  | Format | Fields |
  |---|---|
  | `name` or `{name, fields}` | `saturate: false` |
  | `{:float, fields}` | `:exponent_bits`, `:mantissa_bits`, `specials: :ieee`, `saturate: false` |
  | `{:fixed, fields}` | `:word_bits`, `:fraction_bits`, `symmetric: false` |
  | `{:block, fields}` | `:word_bits`, `axis: nil` |
  | `{:posit, fields}` | `:word_bits`, `exponent_bits: 2` |
  | `{:table, fields}` | `:magnitudes` |
  """
  @type format :: name | {name | :float | :fixed | :block | :posit | :table, keyword}

  @type option ::
          {:rounding, :nearest | :stochastic}
          | {:seed, non_neg_integer}
          | {:shape, tuple}
          | {:threads, pos_integer}

  @stochastic 4
  @seeds 2 ** 64

  @doc """
  A new binary of native-endian float32 values, in which each is one of `format`.

  A large binary is rounded on a dirty scheduler. Wrong arguments raise `ArgumentError`.

  ## Options

    * `:rounding` - `:nearest`, the default, or `:stochastic`
    * `:seed` - of stochastic rounding, below `2 ** 64`. By default it is drawn from `:rand`
    * `:shape` - as `Nx.shape/1` gives it. Blocks along an `:axis` need it
    * `:threads` - the most to use; 1 by default. The result does not depend on it
  """
  @spec quantize(binary, format, [option]) :: binary
  def quantize(values, format, options \\ []) do
    options = Keyword.validate!(options, [:seed, :shape, rounding: :nearest, threads: 1])
    kernel = Format.parse!(format)
    {blocks, inner} = blocks!(shape!(values, options[:shape]), kernel.axis)
    {flags, seed} = noise!(kernel, options[:rounding], options[:seed])
    job = %{threads: threads!(options[:threads]), blocks: blocks, inner: inner, seed: seed}

    case Nif.quantize(values, %{kernel | flags: kernel.flags + flags}, job) do
      rounded when is_binary(rounded) -> rounded
      _status -> invalid!(kernel.limits)
    end
  end

  defp shape!(values, _shape) when not is_binary(values) or rem(byte_size(values), 4) != 0 do
    invalid!("expected a binary of float32 values, as `Nx.to_binary/1` gives for type :f32")
  end

  defp shape!(_values, nil), do: nil

  defp shape!(values, shape) do
    count = div(byte_size(values), 4)
    sizes = if is_tuple(shape), do: Tuple.to_list(shape), else: [nil]

    if Enum.all?(sizes, &(is_integer(&1) and &1 >= 0)) and Enum.product(sizes) == count,
      do: sizes,
      else: invalid!("#{inspect(shape)} is not the shape of #{count} float32 values")
  end

  defp blocks!(_sizes, nil), do: {1, 1}
  defp blocks!(nil, _axis), do: invalid!("blocks along an :axis need the option :shape")

  defp blocks!(sizes, axis) when axis >= -length(sizes) and axis < length(sizes) do
    [blocks | inner] = Enum.drop(sizes, Integer.mod(axis, length(sizes)))
    {blocks, Enum.product(inner)}
  end

  defp blocks!(sizes, axis) do
    invalid!("axis #{axis} is out of range for #{length(sizes)} dimensions")
  end

  defp noise!(_kernel, :nearest, nil), do: {0, 0}
  defp noise!(_kernel, :nearest, _seed), do: invalid!("a :seed needs rounding: :stochastic")

  defp noise!(%{stochastic?: false}, :stochastic, _seed) do
    invalid!("posits and tables round to nearest only")
  end

  defp noise!(_kernel, :stochastic, nil), do: {@stochastic, :rand.uniform(@seeds) - 1}

  defp noise!(_kernel, :stochastic, seed) when is_integer(seed) and seed >= 0 and seed < @seeds do
    {@stochastic, seed}
  end

  defp noise!(_kernel, :stochastic, _seed), do: invalid!(":seed must be from 0 to 2 ** 64 - 1")

  defp noise!(_kernel, rounding, _seed) do
    invalid!(":rounding must be :nearest or :stochastic, got: #{inspect(rounding)}")
  end

  defp threads!(threads) when threads in 1..0x7FFFFFFF, do: threads
  defp threads!(_threads), do: invalid!(":threads must be from 1 to 2 ** 31 - 1")

  defp invalid!(message), do: raise(ArgumentError, message)
end
