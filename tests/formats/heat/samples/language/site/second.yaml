parameters: {in_later_file: second}
