use super::{Listed, check, script};
use steering_scripts::Invocation;
use steering_scripts::windows::command_line::{Given, of_cmd, of_powershell};
use steering_scripts::windows::{cmd, powershell};

const HERE: Invocation = Invocation { directory: "/app", arguments: &[], prints_result: false };

#[test]
fn cmd_lines() {
    check(
        r#"
        rmdir /s /q "%USERPROFILE%\My Files" => RemoveTree /home/dev/My Files
        rd/s/q a & del /f b\*.* 2>nul => RemoveTree a | Remove glob b/*
        rmdir a =>
        del /s *.pyc => Remove glob **/*.pyc
        if exist dist (rd /s /q dist) else (echo rd /s x) => RemoveTree dist
        cd /d sub && Git.exe push -f => git push -f @/app/sub
        @echo off\nrem rd /s a & rd /s b\nset D=c\nrd /s %D% => RemoveTree c
        echo a ^& rd /s b > out.txt => Write out.txt
        "#,
        |text| cmd::plan(&script(text), HERE, &mut Listed(&[])),
    );
}

#[test]
fn powershell_scripts() {
    check(
        r#"
        Remove-Item -Recurse -Force ~/Documents => RemoveTreeAndJunctions /home/dev/Documents
        Remove-Item -Recurse ~/Documents -WhatIf =>
        Get-Process node | Stop-Process -Force => taskkill /IM node
        Stop-Process -Name a,b => taskkill /IM a | taskkill /IM b
        Stop-Process -Id 42 =>
        ri -r -fo -ErrorAction Stop -Path "$env:USERPROFILE\a", 'b' => RemoveTreeAndJunctions /home/dev/a | RemoveTreeAndJunctions b
        $d = Join-Path $HOME 'x'; if (Test-Path $d) { rm $d -Recurse:$true } => RemoveTreeAndJunctions /home/dev/x
        Get-ChildItem src -Recurse -Filter *.o | Remove-Item => Remove glob src/**/*.o
        gci src | Where-Object { $_.Length -eq 0 } | Remove-Item => Remove ?
        gci src | ForEach-Object { Remove-Item $_.FullName -Recurse } => RemoveTreeAndJunctions glob src/*
        Write-Host "Remove-Item a" # Remove-Item b\n<# rm c #> =>
        cd sub; & 'git.exe' push --force 2>&1 => git push --force @/app/sub
        Start-Process git -ArgumentList 'push', '-f' -Wait => git push -f
        foreach ($d in "a", "b") { Remove-Item $d } => Remove a | Remove b
        iex "git reset --hard" => git reset --hard
        echo "at $(git describe)" > a.txt => git describe | Write a.txt
        git push --force-with-lease=main => git push --force-with-lease=main
        Get-Content .env => Read shown .env
        [System.IO.Directory]::Delete('a', $true) => RemoveTree a
        "#,
        |text| powershell::plan(&script(text), HERE, &mut Listed(&[])),
    );
}

#[test]
fn command_lines() {
    let text = |text: &str| Some(Given::Text(text.to_owned()));
    assert_eq!(of_cmd(&["/d", "//C", "rd", "a b"]), text("rd \"a b\" "));
    assert_eq!(of_powershell(&["-NoProfile", "-ex", "Bypass", "-C", "rm", "a"]), text("rm a"));
    assert_eq!(of_powershell(&["-enc", "cgBtACAAYQA="]), text("rm a"));
    assert_eq!(of_powershell(&["-File", "a.ps1", "b"]), Some(Given::File("a.ps1", &["b"])));
}
