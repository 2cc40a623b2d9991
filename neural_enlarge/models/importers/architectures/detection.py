"""Tells a checkpoint's architecture from its keys."""

from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.importers.architectures import compact, esrgan, span
from neural_enlarge.models.importers.checkpoint import Checkpoint

_SUPPORTED = {"ESRGAN": esrgan, "SPAN": span, "Compact": compact}

# A piece of a key that gives each away. The first match counts, so relatives come before parents.
_UNSUPPORTED = {
    "HAT": "residual_group.overlap_attn.",
    "ATD": "residual_group.layers.0.convffn.",
    "CRAFT": "residual_group.hf_blocks.",
    "DRCT": "layers.0.swin1.",
    "GRL": "attn.stripe_attn.",
    "SRFormer": "attn.aligned_relative_position_index",
    "Swin2SR": "residual_group.blocks.0.attn.logit_scale",
    "SwinIR": "residual_group.blocks.0.",
    "RGT": "layers.0.blocks.0.gamma",
    "DAT": "before_RG.",
    "FDAT": "groups.0.blocks.0.inter.",
    "OmniSR": "residual_layer.0.residual_layer.",
    "PLKSR or RealPLKSR": "feats.1.lk.",
    "SAFMN": ".safm.",
    "DITN": "UFONE.",
    "DCTLSA": "B1.body.0.transformer_body.",
    "MoSR": "gblocks.1.fc2.",
    "MoESR": "in_to_dim.",
    "SPANPlus": "feats.1.block_1.c1_r.",
    "Real-CUGAN": "unet1.conv1.",
    "RCAN": ".conv_du.",
    "SwiftSRGAN": "initial.cnn.depthwise.",
    "MMRealSR": "de_net.fc_degree.",
    "SPSR": "f_HR_conv1.",
    "FBCNN": "qf_pred.",
    "SCUNet": "m_head.0.",
    "DRUNet": "m_down1.0.res.",
    "NAFNet": "middle_blks.0.beta",
    "SeemoRe": "body.0.global_block.",
    "GFPGAN": "stylegan_decoder.",
    "CodeFormer": "ft_layers.0.self_attn.in_proj_weight",
    "RestoreFormer": "quant_conv.",
    "LaMa": ".bn_l.",
}


def network_from(checkpoint: Checkpoint) -> Network:
    keys = "\n".join(checkpoint.tensors)
    other = next((name for name, piece in _UNSUPPORTED.items() if piece in keys), None)
    known = next((name for name, kind in _SUPPORTED.items() if kind.recognises(checkpoint)), None)
    if other or not known:
        what = f"the {other} architecture" if other else "its architecture"
        raise ModelError(f"{what} is not supported; Compact, ESRGAN and SPAN are")
    try:
        network: Network = _SUPPORTED[known].build(checkpoint)
    except KeyError as error:
        raise ModelError(f"this {known} model is damaged or a variant: it lacks {error}") from error
    # Weights that nothing used belong to layers that would be missing from the result.
    if checkpoint.untaken:
        extra = min(checkpoint.untaken)
        raise ModelError(f"this variant of {known} is not supported: it also has {extra!r}")
    return network
