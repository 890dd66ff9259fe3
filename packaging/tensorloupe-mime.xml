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
  </mime-type>
  <mime-type type="application/x-pytorch-checkpoint">
    <comment>PyTorch checkpoint</comment>
    <icon name="tensorloupe"/>
    <glob pattern="*.pt"/>
    <glob pattern="*.pth"/>
    <glob pattern="*.ckpt"/>
  </mime-type>
</mime-info>
