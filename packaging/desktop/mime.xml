<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-gguf">
    <comment>GGUF model</comment>
    <icon name="tensorloupe"/>
    <glob pattern="*.gguf"/>
    <magic priority="60">
      <match type="string" offset="0" value="GGUF"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-safetensors">
    <comment>safetensors model</comment>
    <icon name="tensorloupe"/>
    <glob pattern="*.safetensors"/>
    <glob pattern="*.sft"/>
    <!-- The upper half of the header's length, then the start of its JSON. -->
    <magic priority="55">
      <match type="string" offset="4" value="\0\0\0\0{&quot;"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-pytorch-checkpoint">
    <comment>PyTorch checkpoint</comment>
    <icon name="tensorloupe"/>
    <!-- Python's path files end in .pth too, so a checkpoint of that name is known by its content. -->
    <glob pattern="*.pt"/>
    <glob pattern="*.ckpt"/>
    <glob pattern="*.pth.tar"/>
    <glob pattern="pytorch_model*.bin"/>
    <glob pattern="diffusion_pytorch_model*.bin"/>
    <glob pattern="adapter_model.bin"/>
    <!-- Above zip's 60: an archive whose first entry is torch's pickle, or the older stream's magic number. -->
    <magic priority="70">
      <match type="string" offset="0" value="PK\003\004">
        <match type="string" offset="31:286" value="/data.pklFB"/>
      </match>
      <match type="string" offset="0" value="\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"/>
    </magic>
  </mime-type>
</mime-info>
