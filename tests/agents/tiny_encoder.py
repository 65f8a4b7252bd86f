"""An encoder of the real architecture, which needs no download."""


def save_tiny_encoder(folder):
    """Return the folder of a random SigLIP2 NaFlex that reads letters, 16 tokens at a time."""
    import string

    import tokenizers
    import torch
    import transformers

    vocabulary = {token: index for index, token in enumerate(["<pad>", "<unk>", *string.ascii_lowercase])}
    letters = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [], unk_token="<unk>"))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=letters, pad_token="<pad>")
    size = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = {
        "vocab_size": len(vocabulary),
        "max_position_embeddings": 16,
        "bos_token_id": 0,
        "eos_token_id": 0,
    }
    config = transformers.Siglip2Config(
        text_config=size | text, vision_config=size | {"patch_size": 4, "num_patches": 16}
    )
    torch.manual_seed(0)
    transformers.Siglip2Model(config).save_pretrained(folder)
    images = transformers.Siglip2ImageProcessorPil(patch_size=4, max_num_patches=16)
    transformers.Siglip2Processor(images, tokenizer).save_pretrained(folder)
    return str(folder)
