def DotGeneralOp : StableHloOp<"dot_general"> {
  let arguments = (ins AnyRankedTensor:$lhs, AnyRankedTensor:$rhs,
      DotDimensions:$dot_dimension_numbers, OptionalAttr<PrecisionConfig>:$precision_config,
      OptionalAttr<DotAlgorithm>:$algorithm);
  let assemblyFormat = !strconcat([{
    $lhs `,` $rhs `` custom<DotClauses>($dot_dimension_numbers, $precision_config, $algorithm)
  }], signature);
}

def ConvolutionOp : StableHloOp<"convolution"> {
  let arguments = (ins AnyRankedTensor:$lhs, AnyRankedTensor:$rhs,
      OptionalAttr<DenseI64ArrayAttr>:$window_strides, OptionalAttr<I64ElementsAttr>:$padding,
      OptionalAttr<DenseI64ArrayAttr>:$lhs_dilation, OptionalAttr<DenseI64ArrayAttr>:$rhs_dilation,
      OptionalAttr<DenseBoolArrayAttr>:$window_reversal, ConvolutionDimensions:$dimension_numbers,
      I64Attr:$feature_group_count, I64Attr:$batch_group_count,
      OptionalAttr<PrecisionConfig>:$precision_config);
  let assemblyFormat = !strconcat([{
    `(` $lhs `,` $rhs `)` `dim_numbers` `=` custom<ConvolutionDimensions>($dimension_numbers) `,`
    `window` `=` custom<Window>($window_strides, $padding, $lhs_dilation, $rhs_dilation,
                                $window_reversal)
  }], signature);
  let extraClassDeclaration = [{
    /// One for each spatial dimension.
    std::vector<Window> windows();
  }];
}
