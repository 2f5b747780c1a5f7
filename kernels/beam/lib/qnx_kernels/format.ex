defmodule QnxKernels.Format do
  @moduledoc false
  # A format as qk.h takes it. `limits` words the error for widths that the library refuses.

  defstruct [
    :family,
    :limits,
    :axis,
    flags: 0,
    word_bits: 0,
    exponent_bits: 0,
    fraction_bits: 0,
    entries: <<>>,
    stochastic?: true
  ]

  @named [
    fp8_e4m3: [exponent_bits: 4, mantissa_bits: 3, specials: :nan],
    fp8_e5m2: [exponent_bits: 5, mantissa_bits: 2],
    fp6_e2m3: [exponent_bits: 2, mantissa_bits: 3, specials: :none],
    fp6_e3m2: [exponent_bits: 3, mantissa_bits: 2, specials: :none],
    fp4_e2m1: [exponent_bits: 2, mantissa_bits: 1, specials: :none],
    float16: [exponent_bits: 5, mantissa_bits: 10],
    bfloat16: [exponent_bits: 8, mantissa_bits: 7]
  ]

  @families %{float: 1, fixed: 2, block: 3, posit: 4, table: 6}
  @specials %{ieee: 0, nan: 16, none: 32}
  @clamp 1
  @symmetric 2
  @saturate 8
  # What is below this rounds to a finite float32.
  @overflow 3.4028235677973366e38

  def parse!(name) when is_atom(name), do: parse!({name, []})

  def parse!({:float, fields}) when is_list(fields) do
    keys = [:exponent_bits, :mantissa_bits, specials: :ieee, saturate: false]
    fields = Keyword.validate!(fields, keys)
    specials = @specials[fields[:specials]] || invalid!(":specials must be :ieee, :nan or :none")
    most = if fields[:specials] == :ieee, do: 8, else: 7

    %__MODULE__{
      family: @families.float,
      flags: specials + flag!(fields, :saturate, @saturate),
      exponent_bits: width!(fields, :exponent_bits),
      fraction_bits: width!(fields, :mantissa_bits),
      limits: ":exponent_bits must be 2 to #{most}, and :mantissa_bits 0 to 23"
    }
  end

  def parse!({:fixed, fields}) when is_list(fields) do
    fields = Keyword.validate!(fields, [:word_bits, :fraction_bits, symmetric: false])

    %__MODULE__{
      family: @families.fixed,
      flags: @clamp + flag!(fields, :symmetric, @symmetric),
      word_bits: width!(fields, :word_bits),
      fraction_bits: width!(fields, :fraction_bits),
      limits:
        ":word_bits must be 1 to 128, :fraction_bits -126 to 126, and their difference at most 128"
    }
  end

  def parse!({:block, fields}) when is_list(fields) do
    fields = Keyword.validate!(fields, [:word_bits, :axis])

    %__MODULE__{
      family: @families.block,
      word_bits: width!(fields, :word_bits),
      axis: fields[:axis] && width!(fields, :axis),
      limits: ":word_bits must be 2 to 24"
    }
  end

  def parse!({:posit, fields}) when is_list(fields) do
    fields = Keyword.validate!(fields, [:word_bits, exponent_bits: 2])

    %__MODULE__{
      family: @families.posit,
      word_bits: width!(fields, :word_bits),
      exponent_bits: width!(fields, :exponent_bits),
      stochastic?: false,
      limits: ":word_bits must be 2 to 16, and :exponent_bits 0 to 16"
    }
  end

  def parse!({:table, fields}) when is_list(fields) do
    magnitudes = Keyword.validate!(fields, [:magnitudes])[:magnitudes]
    limits = "a table needs :magnitudes, each finite as a float32 and not negative"
    valid? = &(is_number(&1) and &1 >= 0 and &1 < @overflow)

    if not (is_list(magnitudes) and magnitudes != [] and Enum.all?(magnitudes, valid?)),
      do: invalid!(limits)

    # Adding zero takes the sign from -0.0.
    entries = for magnitude <- magnitudes, into: <<>>, do: <<magnitude + 0.0::float-native-32>>
    %__MODULE__{family: @families.table, entries: entries, stochastic?: false, limits: limits}
  end

  def parse!({name, fields}) when is_atom(name) and is_list(fields) do
    names = @named |> Keyword.keys() |> Enum.map_join(", ", &inspect/1)
    named = @named[name] || invalid!("no format is named #{inspect(name)}; there are #{names}")
    parse!({:float, named ++ Keyword.validate!(fields, [:saturate])})
  end

  def parse!(other), do: invalid!("expected a format or the name of one, got: #{inspect(other)}")

  # Whatever does not fit the library's integers is out of range as well.
  defp width!(fields, key) do
    case fields[key] do
      width when is_integer(width) -> width |> max(-0x80000000) |> min(0x7FFFFFFF)
      other -> invalid!("#{inspect(key)} must be an integer, got: #{inspect(other)}")
    end
  end

  defp flag!(fields, key, flag) do
    case fields[key] do
      true -> flag
      false -> 0
      other -> invalid!("#{inspect(key)} must be true or false, got: #{inspect(other)}")
    end
  end

  defp invalid!(message), do: raise(ArgumentError, message)
end
