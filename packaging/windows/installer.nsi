; Installs for this user alone, so it needs no administrator. windows.sh defines VERSION, FILES, REMOVALS, ICON and OUT.
Target amd64-unicode
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma
Name Tensorloupe
OutFile "${OUT}"

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Tensorloupe"
!define CLASSES "Software\Classes"
!define KIND "Tensorloupe.Checkpoint"
!define WINDOW "$INSTDIR\bin\tensorloupe.exe"
!define COMMAND_KEY "${KIND}\shell\open\command"
!define COMMAND '"${WINDOW}" "%1"'
InstallDir "$LOCALAPPDATA\Programs\Tensorloupe"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation

!include MUI2.nsh
!include WordFunc.nsh
!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEFINISHPAGE_BITMAP "${NSISDIR}/Contrib/Graphics/Wizard/nsis3-grey.bmp"
!define MUI_FINISHPAGE_RUN "${WINDOW}"
!define MUI_FINISHPAGE_TEXT "Double-click a GGUF, safetensors or PyTorch file to open it, or find Tensorloupe in \
  the Start menu.$\r$\n$\r$\nIn a new terminal, tensorloupe-cli is the command line."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; An ending that is claimed opens by a double-click. One that is offered is only under "Open with", since it may
; belong to something else: Python's path files end in .pth too.
!macro ForEachEnding ACTION
  !insertmacro ${ACTION} .gguf claim
  !insertmacro ${ACTION} .safetensors claim
  !insertmacro ${ACTION} .sft claim
  !insertmacro ${ACTION} .pt claim
  !insertmacro ${ACTION} .ckpt claim
  !insertmacro ${ACTION} .pth offer
  !insertmacro ${ACTION} .bin offer
  !insertmacro ${ACTION} .onnx offer
  !insertmacro ${ACTION} .npy offer
  !insertmacro ${ACTION} .npz offer
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; SHCNE_ASSOCCHANGED
!macroend

!macro Register ENDING HOW
  WriteRegStr SHCTX "${CLASSES}\${ENDING}\OpenWithProgids" "${KIND}" ""
  !if ${HOW} == claim
    ; Another program keeps what it has.
    ReadRegStr $0 HKCR "${ENDING}" ""
    ReadRegStr $1 HKCU "${CLASSES}\${ENDING}" ""
    ${If} "$0$1" == ""
    ${OrIf} "$0$1" == "${KIND}"
      WriteRegStr SHCTX "${CLASSES}\${ENDING}" "" "${KIND}"
    ${EndIf}
  !endif
!macroend

!macro Unregister ENDING HOW
  ReadRegStr $0 SHCTX "${CLASSES}\${ENDING}" ""
  ${If} $0 == "${KIND}"
    DeleteRegValue SHCTX "${CLASSES}\${ENDING}" ""
  ${EndIf}
  DeleteRegValue SHCTX "${CLASSES}\${ENDING}\OpenWithProgids" "${KIND}"
  DeleteRegKey /ifempty SHCTX "${CLASSES}\${ENDING}\OpenWithProgids"
  DeleteRegKey /ifempty SHCTX "${CLASSES}\${ENDING}"
!macroend

Function RegisterEndings
  WriteRegStr SHCTX "${CLASSES}\${KIND}" "" "Model checkpoint"
  WriteRegStr SHCTX "${CLASSES}\${KIND}\DefaultIcon" "" "${WINDOW},0"
  WriteRegStr SHCTX "${CLASSES}\${COMMAND_KEY}" "" '${COMMAND}'
  !insertmacro ForEachEnding Register
FunctionEnd

Function un.RegisterEndings
  DeleteRegKey SHCTX "${CLASSES}\${KIND}"
  !insertmacro ForEachEnding Unregister
FunctionEnd

; Takes our folder out of the user's PATH, and then adds ADDED.
!macro ChangePath ADDED
  ; NSIS cuts a long text without a word, so a PATH that could grow too long is left alone. $1 is its size in bytes.
  System::Call "advapi32::RegGetValueW(p 0x80000001, w 'Environment', w 'Path', i 0x1000ffff, p 0, p 0, *i 0 r1)"
  StrLen $2 "$INSTDIR\bin;;;"
  IntOp $1 $1 / 2
  IntOp $1 $1 + $2
  ${If} $1 < ${NSIS_MAX_STRLEN}
    ReadRegStr $0 HKCU Environment Path
    ${WordReplace} ";$0;" ";$INSTDIR\bin;" ";" "+" $0
    StrCpy $0 $0 -1 1
    !if "${ADDED}" != ""
      ${IfThen} $0 != "" ${|} StrCpy $0 "$0;" ${|}
      StrCpy $0 "$0${ADDED}"
    !endif
    ${If} $0 == ""
      DeleteRegValue HKCU Environment Path
    ${Else}
      WriteRegExpandStr HKCU Environment Path $0
    ${EndIf}
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
  ${Else}
    DetailPrint "Your PATH is too long to change safely, and was left as it is."
  ${EndIf}
!macroend

; The files of a program that runs can be neither replaced nor removed.
!macro RequireClosed
  ${DoWhile} ${FileExists} "$INSTDIR\bin\libstdc++-6.dll"
    ClearErrors
    FileOpen $0 "$INSTDIR\bin\libstdc++-6.dll" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL "Close Tensorloupe first." /SD IDCANCEL IDRETRY`
      Abort
    ${EndIf}
  ${Loop}
!macroend

Section
  !insertmacro RequireClosed
  SetOutPath "$INSTDIR"
  File /r "${FILES}/"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut /NoWorkingDir "$SMPROGRAMS\Tensorloupe.lnk" "${WINDOW}"

  Call RegisterEndings
  ; Windows shows the user's classes in HKCR. Wine does not, and heeds only the machine's.
  ReadRegStr $0 HKCR "${COMMAND_KEY}" ""
  ${If} $0 == ""
    SetShellVarContext all
    Call RegisterEndings
  ${EndIf}
  !insertmacro ChangePath "$INSTDIR\bin"

  WriteRegStr HKCU "${ENTRY}" DisplayName Tensorloupe
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "${WINDOW},0"
  WriteRegStr HKCU "${ENTRY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro RequireClosed
  !insertmacro ChangePath ""
  Call un.RegisterEndings
  DeleteRegKey HKCU "${ENTRY}"
  Delete "$SMPROGRAMS\Tensorloupe.lnk"
  ; One by one, since the user may have chosen a folder that holds other things.
  !include "${REMOVALS}"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"

  ; Only under Wine is it still there.
  ReadRegStr $0 HKCR "${COMMAND_KEY}" ""
  ${If} $0 == '${COMMAND}'
    SetShellVarContext all
    Call un.RegisterEndings
  ${EndIf}
SectionEnd
