// Lets a component exist before its first source file.
