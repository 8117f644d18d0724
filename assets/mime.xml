<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-executorch-program">
    <comment>ExecuTorch program</comment>
    <glob pattern="*.pte"/>
    <glob pattern="*.bpte"/>
    <magic>
      <match type="string" offset="4" value="ET12"/>
      <match type="string" offset="4" value="BP08"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-pytorch-export">
    <comment>PyTorch exported program</comment>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.pt2"/>
  </mime-type>
  <mime-type type="application/x-dimscope-trace">
    <comment>dimscope trace</comment>
    <sub-class-of type="application/json"/>
    <glob pattern="*.trace.json"/>
  </mime-type>
</mime-info>
